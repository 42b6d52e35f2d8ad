// The comparison of typed text with a field's value. It needs no window.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { isSameValue } from '../../js/src/act/same-value.ts';

/** The typed text, the field's value, and optionally the decimal separator of the page's locale. */
type Pair = [string, string, string?];

const SAME: Pair[] = [
  ['1200', '$1,200.00'],
  ['1200', '1.200'],
  ['12.5', '12,50 €'],
  ['1,250', '1250'],
  ['1234,5', '1.234,50', ','],
  ['1234567', '12,34,567'],
  ['-5', '(5.00)'],
  ['-5', '−5'],
  ['3', '03'],
  ['12', '12 kg'],
  ['0930', '09:30'],
  ['1230', '12/30'],
  ['3/4/2027', '03/04/2027'],
  ['2027-03-04', '20270304'],
  ['14032031', '14.03.2031'],
  ['2025550147', '(202) 555-0147'],
  ['202.555.0147', '2025550147'],
  ['2025550147', '+1 (202) 555-0147'],
  ['4242424242424242', '4242 4242 4242 4242'],
  ['ch93 0076 2011', 'CH9300762011'],
  ['ab-12', 'AB12'],
  ["it's", 'it’s'],
  ['secret', '••••••'],
  ['', '(___) ___-____'],
];

const DIFFERENT: Pair[] = [
  ['12.50', '1,250'],
  ['12.50', '1250'],
  ['12,50', '1.250', ','],
  ['1.250', '1,250'],
  ['1250', '12.50'],
  ['.5', '5'],
  ['12345.67', '123-45-67'],
  ['-40', '40'],
  ['40', '-40'],
  ['12.50 kg', '1250 kg'],
  ['12 kg', '12'],
  ['1/2', '12'],
  ['2027-03-04', '20/27/0304'],
  ['192.168.1.10', '192168110'],
  ['a.b@example.com', 'ab@examplecom'],
  ['a.b1@example.com', 'ab1@examplecom'],
  ['40.7128, -74.0060', '40.7128, 74.0060'],
  ['40.7128, 74.0060', '407128740060'],
  ['1e-5', '1e5'],
  ['mary-jane@example.com', 'maryjane@example.com'],
  ['from -5 to 5', 'from 5 to 5'],
  ['739204', '4'],
  ['01234', '1234'],
  ['12345678901234567890', '12345678901234567000'],
  ['', 'old'],
  ['new', ''],
];

test('accepts formatting', () => {
  for (const [text, value, separator = '.'] of SAME)
    assert.ok(isSameValue(text, value, separator), `${text} → ${value}`);
});

test('rejects a changed meaning', () => {
  for (const [text, value, separator = '.'] of DIFFERENT)
    assert.ok(!isSameValue(text, value, separator), `${text} → ${value}`);
});

test('an amount matches its localized form, and not that form without its sign or separator', () => {
  let seed = 7;
  const getRandom = (limit: number) => (seed = (seed * 48271) % 0x7fffffff) % limit;
  for (let iteration = 0; iteration < 500; iteration++) {
    const locale = ['en', 'de', 'fr', 'de-CH', 'en-IN'][getRandom(5)];
    const cents = -(getRandom(10 ** (1 + getRandom(8))) * 10 + 1 + getRandom(9));
    const [text, separator] = [(cents / 100).toFixed(2), (1.5).toLocaleString(locale)[1]];
    const formatted = (cents / 100).toLocaleString(locale, { minimumFractionDigits: 2 });
    assert.ok(isSameValue(text, formatted, separator), `${text} → ${formatted}`);
    for (const value of [formatted.slice(1), cents.toLocaleString(locale)])
      assert.ok(!isSameValue(text, value, separator), `${text} → ${value}`);
  }
});

// Compares typed text with a field's value by meaning: a field may format the text, but not change what it says.

/** One number, with an optional sign, currency and unit. */
const NUMBER_PATTERN =
  /^((?:fr\.|kr\.|rs\.)?[\p{L}\p{Sc} (+-]*?)(\d[\d.,' ]*\d|\d|[.,]\d+)[.,]?([\p{L}\p{Sc} %°)_-]*)$/u;
const DATE_PATTERN = /^\d{1,4}([-./])\d{1,2}\1\d{1,4}$/;
/** What a mask can remove from text without changing its meaning. A minus sign is not among it. */
const FORMATTING_PATTERN = /[\s()]|(?<=\S)-|-(?!\d)/g;
const MIN_PHONE_DIGIT_COUNT = 7;

const normalize = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\p{Cf}\ufe0f]/gu, '')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[−–—]|--/g, '-')
    .replace(/\s+/g, ' ')
    .trim();

export const toAlphanumeric = (text: string): string => normalize(text).replace(/[^\p{L}\p{N}]/gu, '');

const getLetters = (text: string): string => text.replace(/\P{L}/gu, '');

/** Returns the digits of the integer and of the fraction, or undefined if `digits` is not grouped like a number. */
function splitAtDecimalSeparator(
  digits: string,
  isDecimal: (separator: string) => boolean,
): [string, string] | undefined {
  const [, head = '', separator = '', tail = ''] = /^(.*)([.,])(\d+)$/.exec(digits) ?? [];
  // Only `1,250` and `1.250` can be read both ways.
  const isAmbiguous = tail.length === 3 && /^[1-9]\d{0,2}$/.test(head);
  const hasFraction = separator !== '' && !head.includes(separator) && (!isAmbiguous || isDecimal(separator));
  const [integer, fraction] = hasFraction ? [head, tail] : [digits, ''];
  return /^(\d*|\d{1,3}([.,' ])(\d{2,3}\2)*\d{3})$/.test(integer) ? [integer.replace(/\D/g, ''), fraction] : undefined;
}

/** Returns a canonical form such as `-12.5`, which unlike a `number` keeps every digit. */
function parseNumber(text: string, isDecimal: (separator: string) => boolean): string | undefined {
  const [, prefix = '', digits, suffix = ''] = NUMBER_PATTERN.exec(text) ?? [];
  const parts = digits === undefined ? undefined : splitAtDecimalSeparator(digits, isDecimal);
  if (!parts) return undefined;
  const isNegative = /(?<!\p{L})-/u.test(prefix) || suffix === '-' || (prefix.startsWith('(') && suffix.endsWith(')'));
  return `${isNegative ? '-' : ''}${parts[0].replace(/^0+/, '')}.${parts[1].replace(/0+$/, '')}`;
}

/** Returns the number of digits before each match of `separatorPattern`. */
const getSeparatorOffsets = (text: string, separatorPattern: RegExp): number[] =>
  [...text.matchAll(separatorPattern)].map(({ index }) => text.slice(0, index).replace(/\D/g, '').length);

function isSubsequence(part: string, whole: string): boolean {
  let offset = 0;
  return part.split('').every((character) => (offset = whole.indexOf(character, offset) + 1) > 0);
}

/** Compares text without letters, such as a date or a phone number. */
function hasSameDigits(text: string, value: string): boolean {
  const getGroups = (digits: string): string => String(digits.match(/\d+/g)?.map(BigInt));
  if (DATE_PATTERN.test(text) && /\d\D+\d/.test(value)) return getGroups(text) === getGroups(value);
  const [textDigits, valueDigits] = [toAlphanumeric(text), toAlphanumeric(value)];
  if (textDigits !== valueDigits) return getGroups(text) === getGroups(value) && /\d[:/]\d/.test(text);
  const countSigns = (digits: string): number => digits.match(/(?<=^|[,;] ?)-/g)?.length ?? 0;
  if (countSigns(text) > countSigns(value)) return false;
  // A long identifier means the same without its punctuation, unless it is an IP address or a list.
  if (textDigits.length >= MIN_PHONE_DIGIT_COUNT && !/^\d+(\.\d+){3}$|[,;]/.test(text)) return true;
  const valueOffsets = getSeparatorOffsets(value, /\D+/g);
  return getSeparatorOffsets(text, /(?<=\d)[.,:/](?=\d)/g).every((offset) => valueOffsets.includes(offset));
}

/** `decimalSeparator` is that of the page's locale. It decides whether `1,250` has a fraction. */
export function isSameValue(typedText: string, fieldValue: string, decimalSeparator: string): boolean {
  const [text, value] = [normalize(typedText), normalize(fieldValue)];
  if (text === value) return true;
  const [textContent, valueContent] = [toAlphanumeric(text), toAlphanumeric(value)];
  if (textContent === '') return text === '' ? valueContent === '' : value.includes(text);
  // A phone field adds its country code, and a password field that a script masks shows one bullet per character.
  const isPhoneNumber = /^[\d\s()-]+$/.test(text) && textContent.length >= MIN_PHONE_DIGIT_COUNT;
  if (isPhoneNumber && /^\+\d{1,3}$/.test(`${value[0]}${valueContent.replace(new RegExp(`${textContent}$`), '')}`))
    return true;
  if (/^[•●*]+$/.test(value)) return value.length === typedText.length;
  // Digits with a leading zero are a code, such as the time 0930.
  if (/^0\d{3,}$/.test(text)) return textContent === valueContent;
  const isDecimal = (separator: string): boolean => separator === decimalSeparator;
  const textNumber = parseNumber(text, isDecimal);
  const hasFraction = textNumber !== undefined && !textNumber.endsWith('.');
  // The separator that a field adds to an integer is a group separator in any locale.
  const valueNumber = parseNumber(value, (separator) => isDecimal(separator) && /[.,]/.test(text));
  if (textNumber !== undefined && valueNumber !== undefined)
    return textNumber === valueNumber && (getLetters(text) === '' || getLetters(text) === getLetters(value));
  if (hasFraction && textContent.length >= MIN_PHONE_DIGIT_COUNT) return false;
  if (getLetters(text) === '') return hasSameDigits(text, value);
  // In an address or an exponent, a hyphen is not formatting.
  const requiredText = /@|:\/\/|^-?[\d.]+e-\d+$/.test(text) ? text : text.replace(FORMATTING_PATTERN, '');
  return textContent === valueContent && isSubsequence(requiredText, value);
}

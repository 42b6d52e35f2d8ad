// Detects fields whose values must not leave the page, regardless of who filled them.
import { ACCOUNT_LABEL_PATTERN, PUBLIC_LABEL_PATTERN, SECRET_LABEL_PATTERN } from '../bindings';
import { inclusiveAncestors, isSubtreeSmall } from '../dom';
import { splitIdentifier } from '../strings';
import { getControlName, getPlaceholder } from './accessible-name';
import { acceptsText } from './roles';

const PRIVATE_AUTOCOMPLETE_PATTERN = /\b(cc-(number|csc|exp[\w-]*)|one-time-code|current-password|new-password)\b/;
const accountLabel = new RegExp(ACCOUNT_LABEL_PATTERN);
const privateLabel = new RegExp(`${ACCOUNT_LABEL_PATTERN}|${SECRET_LABEL_PATTERN}`);
const publicLabel = new RegExp(PUBLIC_LABEL_PATTERN);

const MAX_SEGMENT_LENGTH = 6;
const MIN_SEGMENT_COUNT = 3;
const MAX_GROUP_DESCENDANTS = 100;

/** A field stays private after "show password" changes its type, and after a secret is typed into it. */
const privateFields = new WeakSet<Element>();

export const markPrivate = (element: Element): void => void privateFields.add(element);

function matchesLabel(pattern: RegExp, label: string): boolean {
  const words = ` ${splitIdentifier(label).join(' ')} `;
  return pattern.test(words) && !publicLabel.test(words);
}

function hasLabel(field: Element, pattern: RegExp): boolean {
  const labels = [getControlName(field), getPlaceholder(field), field.getAttribute('name') ?? '', field.id];
  return labels.some((label) => matchesLabel(pattern, label));
}

export function isAccountField(field: Element): boolean {
  return /\bcc-number\b/.test(field.getAttribute('autocomplete') ?? '') || hasLabel(field, accountLabel);
}

const isDeclaredPrivate = (field: Element): boolean =>
  field.matches('[type=password]') ||
  PRIVATE_AUTOCOMPLETE_PATTERN.test(field.getAttribute('autocomplete') ?? '') ||
  getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none' ||
  hasLabel(field, privateLabel);

const hasSegmentLength = ({ maxLength }: HTMLInputElement): boolean => maxLength > 0 && maxLength <= MAX_SEGMENT_LENGTH;

const isSegment = (field: Element): field is HTMLInputElement =>
  field instanceof HTMLInputElement && (hasSegmentLength(field) || /^\d{3,6}$/.test(field.value));

/** A card's length and first digit, and the Luhn check. */
function isCardNumber(digits: string): boolean {
  const weighted = Array.from(digits)
    .reverse()
    .map((digit, index) => Number(digit) << (index % 2));
  return /^[2-6]\d{13,18}$/.test(digits) && weighted.reduce((sum, it) => sum + (it > 9 ? it - 9 : it), 0) % 10 === 0;
}

/** Whether `field` is one of several short inputs that together hold a card number, a code or another private value. */
function isPrivateSegment(field: Element): boolean {
  if (!isSegment(field)) return false;
  for (const group of inclusiveAncestors(field).drop(1).take(4)) {
    if (!isSubtreeSmall(group, MAX_GROUP_DESCENDANTS)) return false;
    const segments = [...group.querySelectorAll('input')].filter(isSegment);
    if (segments.length < MIN_SEGMENT_COUNT) continue;
    const index = segments.indexOf(field);
    const isCardAt = (start: number, count: number): boolean =>
      start <= index &&
      index < start + count &&
      segments[start]?.value.length === 4 &&
      isCardNumber(
        segments
          .slice(start, start + count)
          .map(({ value }) => value)
          .join(''),
      );
    if (segments.some((_, start) => [3, 4, 5].some((count) => isCardAt(start, count)))) return true;
    // The boxes of one value have one label, which is on the first box or on their group.
    const [first] = segments;
    const hasOnlySegments = group.querySelectorAll('input:not([type=hidden])').length === segments.length;
    if (!first || !hasOnlySegments || !segments.every(hasSegmentLength)) return false;
    const legend = group.closest('fieldset')?.querySelector('legend')?.textContent ?? '';
    return isDeclaredPrivate(first) || matchesLabel(privateLabel, group.getAttribute('aria-label') ?? legend);
  }
  return false;
}

export function isPrivateField(field: Element): boolean {
  if (privateFields.has(field)) return true;
  const isPrivate = acceptsText(field) && (isDeclaredPrivate(field) || isPrivateSegment(field));
  if (isPrivate) privateFields.add(field);
  return isPrivate;
}

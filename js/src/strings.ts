/** Exceeds every display limit, so that text is truncated for display only after redaction. */
const MAX_TEXT_LENGTH = 2000;

// Control characters, icon-font glyphs, bidi overrides, and invisible characters that can encode hidden text.
const NON_PRINTING_PATTERN = /[^\P{Cc}\s]|[\p{Co}\u00ad\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
const TIME_PATTERN =
  /\b\d{1,2}:\d\d(:\d\d)?(\.\d+)?|\b1\d{12}\b|\b\d+ ?(s|secs?|seconds?|mins?|minutes?) (ago|left|remaining)\b/g;

const NEEDS_SANITIZING_PATTERN = /[^ -~]| {2}/;

export const stripNonPrinting = (text: string): string =>
  NEEDS_SANITIZING_PATTERN.test(text) ? text.replace(NON_PRINTING_PATTERN, '').replace(/\s+/g, ' ') : text;

export const sanitizeText = (text: string | null | undefined): string => (text ? stripNonPrinting(text).trim() : '');

/** Truncates `text` at a word boundary, and never inside a number with space-separated digit groups. */
export function truncate(text: string, maxLength = MAX_TEXT_LENGTH): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength).replace(/[\d ]*\S{0,200}$/, '')}…`;
}

export const normalizeText = (text: string): string =>
  sanitizeText(text).normalize('NFC').toLowerCase().replace(/[‘’]/g, "'");

export const stripTimes = (text: string): string => text.replace(TIME_PATTERN, '');

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/** Splits `shoppingCart_icon` into `shopping`, `cart` and `icon`. */
export function splitIdentifier(identifier: string): string[] {
  const spaced = identifier.replace(/([a-z])([A-Z])/g, '$1 $2');
  return spaced.toLowerCase().match(/\p{L}{2,}/gu) ?? [];
}

// `crypto.subtle` is asynchronous and needs a secure context, but the input guard must hash inside an event listener.
// The page cannot construct a collision, because it cannot read the salt.
const salt = crypto.getRandomValues(new Uint32Array(2));

/** Always 7 characters, because `Digest` in Rust hashes a short string again, which would never match. */
const toBase36 = (integer: number): string => (integer >>> 0).toString(36).padStart(7, '0');

/** Returns a salted, 14-character hash of `parts`, comparable only within one document. */
export function hashValues(...parts: unknown[]): string {
  const text = JSON.stringify(parts);
  let [low = 0, high = 0] = salt;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return toBase36(low) + toBase36(high);
}

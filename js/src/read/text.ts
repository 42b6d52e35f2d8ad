// Extracts the visible text of an element.
import { getChildElements, getChildNodes } from '../dom';
import { memoizeByElement } from '../element-cache';
import { sanitizeText, truncate } from '../strings';
import { isOwnTextVisible } from './text-visibility';
import { getVisibility, isElementVisible, isInline } from './visibility';

/** Elements whose children are values or fallback content, not page text. */
export const NON_TEXT_TAGS = new Set(['textarea', 'select', 'iframe', 'frame', 'canvas', 'video', 'audio', 'object']);

const NUMBER_WORDS = ['zero', 'one', 'two', 'three', 'four', 'five'];

interface TextOptions {
  shouldSkip?: (element: Element) => boolean;
  /** Traversal stops at the first node boundary after this many characters. */
  maxLength?: number;
}

/** Formats a star rating that is rendered only with CSS, as `rating 4/5`. */
export function getStarRating(element: Element): string | undefined {
  const classes = element.getAttribute('class');
  if (!classes || !/(^|[^a-z])(stars?|rating)([^a-z]|$)/i.test(classes)) return undefined;
  if (/[\p{L}\d]/u.test(element.textContent) || element.querySelector('input,button,a') || !isElementVisible(element))
    return undefined;
  const stars = [...getChildElements(element)];
  const wordValue = NUMBER_WORDS.findIndex((number) =>
    new RegExp(`(^|[\\s_-])${number}($|[\\s_-])`, 'i').test(classes),
  );
  const digitMatch = /(?:stars?|rating|rated)[_-]*([0-5])(?:[._-]?(\d))?(?!\d)/i.exec(classes);
  const widthMatch = [element, ...stars]
    .map((candidate) => /(?:^|[\s;])width:\s*([\d.]+)%/.exec(candidate.getAttribute('style') ?? ''))
    .find(Boolean);
  const filledStars = stars.filter((star) =>
    /(^|[\s_-])(full|filled|fill|active|on|checked|lit)($|[\s_-])/.test(star.getAttribute('class') ?? ''),
  );
  const value =
    element.getAttribute('data-rating') ??
    /--rating:\s*([\d.]+)/.exec(element.getAttribute('style') ?? '')?.[1] ??
    (wordValue >= 0
      ? wordValue
      : digitMatch
        ? `${digitMatch[1]}.${digitMatch[2] ?? 0}`
        : widthMatch
          ? Number(widthMatch[1]) / 20
          : stars.length === 5 && filledStars.length
            ? filledStars.length
            : NaN);
  return Number(value) >= 0 && Number(value) <= 5 ? `rating ${Math.round(Number(value) * 10) / 10}/5` : undefined;
}

export function getTextLines(root: Element, { shouldSkip, maxLength = Infinity }: TextOptions = {}): string[] {
  const lines: string[] = [];
  let line = '';
  let length = 0;
  const endLine = (): void => {
    const text = sanitizeText(line);
    if (text) lines.push(text);
    line = '';
  };
  const visit = (element: Element): void => {
    if (getVisibility(element).hiddenReason || NON_TEXT_TAGS.has(element.localName)) return;
    const rating = getStarRating(element);
    const isBlock = !isInline(element);
    if (isBlock) endLine();
    if (rating) line += ` ${rating} `;
    else {
      for (const child of getChildNodes(element)) {
        if (length > maxLength) break;
        if (child instanceof Element) {
          const isSkipped = shouldSkip?.(child);
          if (child.localName === 'button') line += ' ';
          if (!isSkipped) visit(child);
          if (isSkipped || child.localName === 'button') line += ' ';
        } else if (child instanceof Text) {
          const isBlank = !/\S/.test(child.data);
          line += isBlank || !isOwnTextVisible(element) ? ' ' : child.data;
          length += isBlank ? 0 : child.data.length;
        }
      }
    }
    if (isBlock) endLine();
  };
  visit(root);
  endLine();
  return lines;
}

export const getVisibleText = (element: Element, options?: TextOptions): string =>
  getTextLines(element, options).join(' ');

/** Returns the start of the element's visible text, at a cost independent of the element's size. */
export const getTextPreview = memoizeByElement((element) => getVisibleText(element, { maxLength: 600 }));

export const getPageTitle = (): string => truncate(sanitizeText(document.title));

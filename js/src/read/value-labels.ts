// Finds what a page calls a value: its label, its column header, and the text and heading above it.
// It reads the DOM but not the layout, so it also labels a value that is not displayed yet.
import {
  findClosest,
  getChildElements,
  getParentElement,
  getReferencedElements,
  inclusiveAncestors,
  isSubtreeSmall,
} from '../dom';
import { memoizeByElement } from '../element-cache';
import { sanitizeText } from '../strings';
import { TABLE_SELECTOR } from './table';

const MAX_LABEL_LENGTH = 300;
const MAX_LABEL_DESCENDANTS = 20;
const MAX_ANCESTOR_COUNT = 10;
const MAX_SIBLING_COUNT = 40;
const MAX_LABEL_COUNT = 6;

const CELL_SELECTOR = 'td,th,[role=cell],[role=gridcell],[role=rowheader]';
const COLUMN_HEADER_SELECTOR = 'th:not([scope=row]),thead td,[role=columnheader]';
const ITEM_SELECTOR = 'li,tr,tbody,[role=row],[role=listitem]';
const HEADING_SELECTOR = 'h1,h2,h3,h4,h5,h6,[role=heading],legend,caption,summary';
const PROSE_SELECTOR = '[role=alert],header,[class*=title],[class*=header],[class*=heading]';
const IGNORED_SELECTOR = 'script,style,template,svg,nav,button,[role=button],select,textarea';
const INLINE_SELECTOR = 'a,abbr,b,bdi,code,em,font,i,kbd,mark,q,samp,small,span,strong,tt,u,var,wbr';
/** A key or a code, as opposed to words. */
const VALUE_PATTERN = /^(?=.*\d)[\w+/~=.-]{4,}( [\w-]{4,6})*$/;

function readText(node: Node): string {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || node.matches(IGNORED_SELECTOR)) return '';
  const text = [...node.childNodes].map(readText).join('');
  return node.matches(INLINE_SELECTOR) ? text : ` ${text} `;
}

/** Empty for an element that is too large to be a label. */
const getElementText = memoizeByElement((element) =>
  isSubtreeSmall(element, MAX_LABEL_DESCENDANTS) ? readText(element) : '',
);

const getText = (node: Node): string => (node instanceof Element ? getElementText(node) : readText(node));

const isInlineNode = (node: Node): boolean => !(node instanceof Element) || node.matches(INLINE_SELECTOR);

const getColumnSpan = (cell: Element): number => (cell instanceof HTMLTableCellElement ? cell.colSpan : 1);

/** Returns the header row of `table`. A data grid can put it in a preceding table that has no other row. */
function findHeaderRow(table: Element): Element | undefined {
  const isHeader = (cell: Element): boolean => cell.matches(COLUMN_HEADER_SELECTOR) || !cell.textContent.trim();
  const row = table.querySelector('thead > tr:last-child') ?? table.querySelector('tr,[role=row]');
  if (row && [...getChildElements(row)].every(isHeader)) return row;
  const headerRows = inclusiveAncestors(table)
    .take(3)
    .map((wrapper) => wrapper.previousElementSibling?.querySelector('table:not(:has(tbody td)) > thead > tr'));
  return headerRows.find(Boolean) ?? undefined;
}

/** The header of each column of the table that `body` is or belongs to. */
const getColumnHeaders = memoizeByElement((body): Element[] => {
  const row = findHeaderRow(findClosest(body, TABLE_SELECTOR) ?? body);
  return row ? [...getChildElements(row)].flatMap((cell) => Array<Element>(getColumnSpan(cell)).fill(cell)) : [];
});

function getCellLabels(cell: Element): string[] {
  const row = cell.parentElement;
  const cells = row ? [...getChildElements(row)] : [];
  const previousCells = cells.slice(0, cells.indexOf(cell));
  const columnIndex = previousCells.reduce((sum, previous) => sum + getColumnSpan(previous), 0);
  const header = row?.parentElement ? getColumnHeaders(row.parentElement)[columnIndex] : undefined;
  const rowLabel = previousCells.map(getElementText).findLast((text) => /\p{L}/u.test(text)) ?? '';
  // The text of a sortable header is in a button.
  return header && header !== cell ? [getElementText(header).trim() || header.textContent, rowLabel] : [rowLabel];
}

/** The header above `cell` in a table that has no table markup: the same child of the first of several equal rows. */
const getFirstRowCells = memoizeByElement((list): Element[] => {
  const hasOnlyLabels = (row: Element | null): row is Element =>
    row !== null && isSubtreeSmall(row, MAX_LABEL_DESCENDANTS) && !/\d/.test(row.textContent);
  const headerRow = [list.firstElementChild, list.previousElementSibling].find(hasOnlyLabels);
  return headerRow ? [...getChildElements(headerRow)] : [];
});

function inferColumnHeader(cell: Element): string {
  const row = cell.parentElement;
  const headers = row?.parentElement ? getFirstRowCells(row.parentElement) : [];
  if (!row || headers.length < 2 || !isSubtreeSmall(row, 2 * MAX_LABEL_DESCENDANTS)) return '';
  const cells = [...getChildElements(row)];
  const header = headers.length === cells.length ? headers[cells.indexOf(cell)] : undefined;
  return header && header !== cell ? getElementText(header) : '';
}

/** Yields the nodes before `node` in its parent, nearest first. */
function* precedingSiblings(node: Node): Generator<Node, undefined> {
  let sibling = node.previousSibling;
  for (let count = 0; sibling && count < MAX_SIBLING_COUNT; count++, sibling = sibling.previousSibling) yield sibling;
}

/** Returns the nearest text before `node` in its parent, other than the values that are listed with it. */
function findPrecedingText(node: Node): string {
  const ownLength = node instanceof Element && node.firstElementChild ? -1 : getText(node).trim().length;
  let text = '';
  for (const sibling of precedingSiblings(node)) {
    // That text labels the field.
    if (sibling instanceof HTMLLabelElement && sibling.contains(sibling.control)) break;
    const siblingText = getText(sibling);
    const trimmed = siblingText.trim();
    const isValue = VALUE_PATTERN.test(trimmed) || (sibling.nodeName === node.nodeName && trimmed.length === ownLength);
    if (!/\p{L}/u.test(text) && (isValue || !trimmed)) continue;
    // A block that contains a long value is about that value.
    if (!isInlineNode(sibling)) return /\p{L}/u.test(text) || /\b(?=\w*\d)\w{16}/.test(trimmed) ? text : siblingText;
    text = siblingText + text;
  }
  return text;
}

/** Returns the paragraphs before `node` in its parent, nearest first, and whether they end with a heading. */
function findPrecedingProse(node: Node): [string[], boolean] {
  const texts: string[] = [];
  for (const sibling of precedingSiblings(node)) {
    if (!(sibling instanceof Element)) continue;
    const isWrapper = sibling.nodeName !== node.nodeName || sibling.className !== (node as Element).className;
    const heading = sibling.matches(HEADING_SELECTOR)
      ? sibling
      : isWrapper && getElementText(sibling) && sibling.querySelector(HEADING_SELECTOR);
    if (heading || sibling.localName === 'p' || (isWrapper && sibling.matches(PROSE_SELECTOR)))
      texts.push(getElementText(sibling));
    if (heading) return [[...texts, getElementText(heading)], true];
  }
  return [texts, false];
}

const getPrecedingProse = memoizeByElement(findPrecedingProse);

/** Returns the one word that follows `element` in its list item, as a list of mixed records gives each one's type. */
export function findTrailingLabel(element: Element): string {
  const last = element.parentElement?.matches('li') ? element.parentElement.lastElementChild : null;
  const text = last && last !== element ? getElementText(last).trim() : '';
  return /^\p{L}+$/u.test(text) ? text : '';
}

function getAttributeLabels(element: Element): string[] {
  const references = getReferencedElements(element, 'aria-labelledby');
  const labels = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element.labels : null;
  return [
    [...references, ...(labels ?? [])].map(getElementText).join(' '),
    element.getAttribute('aria-label') ?? element.getAttribute('data-label') ?? '',
  ];
}

/** Returns the texts that can name the value in `node`, nearest first, up to the heading of its section. */
export function findValueLabels(node: Node): string[] {
  const labels = new Set<string>();
  const addLabels = (...texts: string[]): void => {
    for (const text of texts) if (/\p{L}/u.test(text)) labels.add(sanitizeText(text).slice(-MAX_LABEL_LENGTH));
  };
  let hasLabel = false;
  let current: Node | null = node;
  for (let depth = 0; current && current !== document.body && depth < MAX_ANCESTOR_COUNT; depth++) {
    const element = current instanceof Element ? current : undefined;
    if (element) addLabels(...getAttributeLabels(element));
    if (element?.matches(CELL_SELECTOR)) addLabels(...getCellLabels(element));
    else if (!element?.matches(ITEM_SELECTOR)) {
      // After the value's own label, other text at that distance is about another value.
      if (!hasLabel) addLabels(findPrecedingText(current));
      if (element && depth <= 3) addLabels(inferColumnHeader(element));
      const [prose, hasHeading] = element ? getPrecedingProse(element) : findPrecedingProse(current);
      addLabels(...prose.slice(-3));
      if (hasHeading) break;
    } else if (element instanceof HTMLTableSectionElement) addLabels(...getPrecedingProse(element)[0]);
    hasLabel = labels.size > 0;
    current = getParentElement(current);
  }
  return [...labels].slice(0, MAX_LABEL_COUNT);
}

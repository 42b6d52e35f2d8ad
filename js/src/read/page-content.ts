// Extracts the document as text blocks: headings, paragraphs, table rows, and items of lists and card grids.
import { type Block, type PageContent } from '../bindings';
import { findClosest, getChildElements, getChildNodes, isSubtreeSmall } from '../dom';
import { sanitizeText, truncate } from '../strings';
import { getControlName } from './accessible-name';
import { getFieldText, isExcludedText, isPrivateEditor } from './content-text';
import { HEADING_SELECTOR } from './context';
import { findNextPageControl, getActiveFilters, getMinListLength, getSelectedLabels } from './list-state';
import { GRID_SELECTOR, getRowParts } from './split-rows';
import { TABLE_SELECTOR, TableReader } from './table';
import { NON_TEXT_TAGS, getPageTitle, getTextLines, getVisibleText } from './text';
import { isOwnTextVisible } from './text-visibility';
import { getVisibility, isInline } from './visibility';

const MAX_CHARACTER_COUNT = 2_000_000;
const MAX_BLOCK_COUNT = 20_000;
const MAX_ITEM_TEXT_LENGTH = 1200;
/** Bounds the cost of testing each level of deeply nested inline elements. */
const MAX_INLINE_SIZE = 200;
const CAPTION_LEVEL = 7;
const NAVIGATION_SELECTOR =
  'nav,aside,[role=navigation],[role=complementary],[role=menu],[role=menubar],[role=tablist],.breadcrumb,.pagination';

/** Returns whether `element` is a row of a form, which starts with a field's label. A card starts with its title. */
function isFormRow(element: Element): boolean {
  const label =
    element.querySelector('input:not([type=hidden],[type=checkbox]),select,textarea') && element.querySelector('label');
  return label !== null && getVisibleText(element).startsWith(getVisibleText(label));
}

/** Returns the largest group of children with the same tag and first class, such as list items or cards. */
function findRepeatedItems(container: Element): Set<Element> {
  const childrenByKind = Map.groupBy(getChildElements(container), (child) =>
    child.matches('li,article') ? child.localName : `${child.localName}.${child.classList[0] ?? ''}`,
  );
  const isItem = (child: Element): boolean =>
    child.matches('li,[role=listitem]') ||
    (child.childElementCount > (child.className ? 0 : 1) &&
      !child.matches('p,section,ul,ol,dl,table,tbody,thead,tr,[role=row],[role=rowgroup]'));
  const isSimple = (child: Element): boolean =>
    child.textContent.replace(/\s+/g, ' ').length < MAX_ITEM_TEXT_LENGTH &&
    !child.querySelector('table,h1,article,[role=row]') &&
    !isFormRow(child);
  const [largestGroup = []] = [...childrenByKind.values()].sort((a, b) => b.length - a.length);
  const isSingleton = largestGroup.length === 1 && !largestGroup[0]?.matches('li,article');
  return new Set(isSingleton || !largestGroup.every((child) => isItem(child) && isSimple(child)) ? [] : largestGroup);
}

/** Omits the toolbar that a heading may contain, unless the heading is itself a button. */
function getHeadingText(heading: Element): string {
  const shouldSkip = (element: Element): boolean => element.matches('button,label,form,[role=button],.btn');
  return getVisibleText(heading, { shouldSkip }) || getVisibleText(heading);
}

/** A caption, and a heading without a level, is below every other heading. */
function getHeadingLevel(heading: Element): number {
  const level = /^h?([1-6])$/.exec(heading.getAttribute('aria-level') ?? heading.localName)?.[1];
  return Number(level ?? CAPTION_LEVEL);
}

function getItemCells(item: Element): string[] {
  const lines = getTextLines(item, { shouldSkip: isExcludedText });
  if (lines.length > 1) return lines;
  const parts = [...getChildNodes(item)].map((part) =>
    part instanceof Element
      ? isExcludedText(part)
        ? ''
        : getVisibleText(part)
      : part instanceof Text && isOwnTextVisible(item)
        ? sanitizeText(part.data)
        : '',
  );
  return parts.filter(Boolean);
}

/** Returns the terms and descriptions of a `dl`, or undefined if it has structure that a pair would lose. */
function getDescriptionPairs(list: Element): string[][] | undefined {
  if (list.querySelector(`dl,table,input,select,textarea,${HEADING_SELECTOR}`)) return undefined;
  const pairs: [string, string][] = [];
  for (const child of list.querySelectorAll('dt,dd')) {
    const text = getVisibleText(child, { shouldSkip: isExcludedText });
    const last = pairs.at(-1);
    if (child.matches('dt')) pairs.push([text, '']);
    else if (last) last[1] = [last[1], text].filter(Boolean).join(', ');
  }
  return pairs.length > 0 ? pairs : undefined;
}

export function getPageContent(): PageContent {
  const blocks: Block[] = [];
  const groupIds = new Map<Element, number>();
  const tableReader = new TableReader();
  let characterCount = 0;
  const isFull = (): boolean => characterCount > MAX_CHARACTER_COUNT || blocks.length >= MAX_BLOCK_COUNT;
  const addBlock = (source: Element, block: Block, container?: Element): void => {
    if (!/[^\s|]/.test(block.text)) return;
    const isNewGroup = container && !groupIds.has(container);
    if (isNewGroup) groupIds.set(container, groupIds.size);
    blocks.push({
      ...block,
      text: truncate(block.text, 20_000),
      group: container && groupIds.get(container),
      min_list_length: isNewGroup ? getMinListLength(container, source) : undefined,
      is_navigation: findClosest(source, NAVIGATION_SELECTOR) && true,
    });
    characterCount += block.text.length;
  };
  const addField = (source: Element, [label = '', value = '']: string[]): void => {
    const name = label.replace(/[\s:*]+$/, '');
    if (name && value) addBlock(source, { kind: 'field', text: `${name}: ${value}`, cells: [name, value] });
  };
  const addRow = (row: Element): void => {
    if (getRowParts(row)[0] !== row) return;
    const pairs = tableReader.readProperties(row);
    if (pairs) return pairs.forEach((pair) => addField(row, pair));
    // Each part of a split grid can be a table of its own.
    const splitGrid = getRowParts(row).length > 1 ? row.closest(GRID_SELECTOR) : null;
    addBlock(row, tableReader.readRow(row), splitGrid ?? row.closest(TABLE_SELECTOR) ?? row.parentElement ?? row);
  };
  const visit = (element: Element): void => {
    if (isFull() || getVisibility(element).hiddenReason || isPrivateEditor(element)) return;
    if (element.matches('input,select,textarea'))
      return addField(element, [getControlName(element), getFieldText(element)]);
    if (NON_TEXT_TAGS.has(element.localName)) return;
    if (element.matches(`${HEADING_SELECTOR},caption:not(:has(${HEADING_SELECTOR}))`))
      return addBlock(element, {
        kind: 'heading',
        text: getHeadingText(element),
        heading_level: getHeadingLevel(element),
      });
    if (element.matches('tr,[role=row]') && !element.querySelector('table')) return addRow(element);
    const pairs = element.matches('dl') ? getDescriptionPairs(element) : undefined;
    if (pairs) return pairs.forEach((pair) => addField(element, pair));
    const items = isInline(element) || element.matches('p') ? new Set<Element>() : findRepeatedItems(element);
    let inlineText = '';
    const flushText = (): void => {
      addBlock(element, { kind: 'text', text: sanitizeText(inlineText) });
      inlineText = '';
    };
    for (const child of getChildNodes(element)) {
      if (isFull()) return;
      if (child instanceof Text) inlineText += isOwnTextVisible(element) ? child.data : ' ';
      if (!(child instanceof Element) || getVisibility(child).hiddenReason) continue;
      if (
        !items.has(child) &&
        isInline(child) &&
        isSubtreeSmall(child, MAX_INLINE_SIZE) &&
        getTextLines(child, { maxLength: 300 }).length <= 1 &&
        !isPrivateEditor(child) &&
        !child.matches('input,select,textarea,:has(input,select,textarea)')
      ) {
        const rawText = child.textContent;
        inlineText += `${/^\s/.test(rawText) ? ' ' : ''}${getVisibleText(child)}${/\s$/.test(rawText) || child.matches('button') ? ' ' : ''}`;
        continue;
      }
      flushText();
      if (items.has(child)) {
        const text = getVisibleText(child, { shouldSkip: isExcludedText });
        addBlock(child, { kind: 'item', text, cells: getItemCells(child) }, element);
      } else visit(child);
    }
    flushText();
  };
  visit(document.documentElement);
  return {
    url: '',
    title: getPageTitle(),
    lang: document.documentElement.lang,
    blocks,
    filters: getActiveFilters(),
    selected_labels: getSelectedLabels(),
    next: findNextPageControl() ?? null,
    truncated: isFull(),
  };
}

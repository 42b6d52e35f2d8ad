// The records that an action applies to: the row of its control, or the rows that are selected.
import { findClosest, hasSimilarSibling } from '../dom';
import { queryAllCached } from '../mutations';
import { truncate } from '../strings';
import { findRow } from './context';
import { ANY_FIELD_SELECTOR } from './form-scope';
import { acceptsText } from './roles';
import { isRowActionGroup } from './row-actions';
import { getRowParts } from './split-rows';
import { getVisibleText } from './text';
import { isElementVisible } from './visibility';

const MAX_SELECTED_ROW_COUNT = 20;
const TABLE_ROW_SELECTOR = 'tr,[role=row]';
const SELECTOR_CELL = ':is(td,th,[role=gridcell]):first-child';

function describeRow(row: Element, target?: Element): string {
  const shouldSkip = (element: Element): boolean =>
    element === target ||
    isRowActionGroup(element) ||
    element.matches('button,[role=button],[role=menu],[class*=dropdown]') ||
    acceptsText(element);
  const texts = getRowParts(row).map((part) => getVisibleText(part, { maxLength: 200, shouldSkip }));
  return truncate(texts.join(' ').trim());
}

/** Returns the text of the record that contains `target`. A row of a form's layout or of a menu is no record. */
export function describeOwnRow(target: Element): string {
  const row = findClosest(target, TABLE_ROW_SELECTOR) ?? findRow(target);
  if (!row || findClosest(row, 'nav,[role=menu],[role=toolbar]')) return '';
  const isRecord =
    row.matches(`${TABLE_ROW_SELECTOR},li,article`) ||
    (hasSimilarSibling(row) && !row.querySelector(ANY_FIELD_SELECTOR));
  return isRecord ? describeRow(row, target) : '';
}

export function describeSelectedRows(): string[] {
  const rows = queryAllCached('input[type=checkbox],[role=row][aria-selected=true],tr.selected')
    .filter((element) => !(element instanceof HTMLInputElement) || (element.checked && element.closest(SELECTOR_CELL)))
    .slice(0, MAX_SELECTED_ROW_COUNT)
    .map((element) => findClosest(element, TABLE_ROW_SELECTOR))
    // A row that holds only a labelled checkbox is a form's layout.
    .filter((row) => row && row.childElementCount > 2 && !row.matches('thead *') && isElementVisible(row));
  return [...new Set(rows)].flatMap((row) => (row ? describeRow(row) : []));
}

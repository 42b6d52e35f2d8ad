// A grid with pinned columns renders each row in parts, one per column container.
import { memoizeUntilMutation } from '../mutations';
import { getVisibility } from './visibility';

export const GRID_SELECTOR = '[role=grid],[role=treegrid],[role=table]';
const ROW_SELECTOR = 'tr,[role=row]';
/** Rows without an index are matched by position, which costs a layout query each. */
const MAX_UNINDEXED_ROW_COUNT = 500;

function getRowKey(row: Element, canUsePosition: boolean): string | undefined {
  const index = row.getAttribute('aria-rowindex') ?? row.getAttribute('row-index') ?? row.getAttribute('data-rowindex');
  if (index !== null) return `${index} ${row.querySelector('[role=columnheader],thead th') !== null}`;
  const box = canUsePosition ? row.getBoundingClientRect() : undefined;
  return box?.height ? `${Math.round(box.top)}px` : undefined;
}

const getPartsByRow = memoizeUntilMutation((grid) => {
  const partsByRow = new Map<Element, Element[]>();
  const rows = [...grid.querySelectorAll(ROW_SELECTOR)];
  if (rows.every((row) => row.parentElement === rows[0]?.parentElement)) return partsByRow;
  const ownRows = rows.filter((row) => row.closest(GRID_SELECTOR) === grid);
  for (const [key, parts] of Map.groupBy(ownRows, (row) => getRowKey(row, rows.length <= MAX_UNINDEXED_ROW_COUNT))) {
    const isSplit =
      key !== undefined &&
      parts.length > 1 &&
      new Set(parts.map((part) => part.parentElement)).size === parts.length &&
      !parts.some((part) => part.querySelector(ROW_SELECTOR));
    if (isSplit) for (const part of parts) partsByRow.set(part, parts);
  }
  return partsByRow;
});

/** Returns the displayed parts of `row` in document order, or `[row]` if it is not split. */
export function getRowParts(row: Element): Element[] {
  const grid = row.matches(ROW_SELECTOR) ? row.closest(GRID_SELECTOR) : null;
  const parts = grid && getPartsByRow(grid).get(row);
  return parts?.filter((part) => part === row || !getVisibility(part).hiddenReason) ?? [row];
}

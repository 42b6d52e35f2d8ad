// Reads the rows of tables and ARIA grids, with `rowspan` and `colspan` expanded so that each cell is in its column.
import { type Block, type BlockKind } from '../bindings';
import { getChildElements } from '../dom';
import { getCellText } from './content-text';
import { getRowParts } from './split-rows';
import { getVisibility } from './visibility';

export const TABLE_SELECTOR = 'table,[role=table],[role=grid],[role=treegrid]';
const CELL_SELECTOR = 'td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]';
const MAX_COLUMN_SPAN = 50;
const MIN_BOLD_WEIGHT = 600;

interface SpanningCell {
  text: string;
  remainingRowCount: number;
}

const getCells = (row: Element): Element[] => getRowParts(row).flatMap(getOwnCells);

function getOwnCells(row: Element): Element[] {
  const children = [...getChildElements(row)];
  const cells = children.some((child) => child.matches(CELL_SELECTOR)) ? [] : [...row.querySelectorAll(CELL_SELECTOR)];
  return (cells.length > 0 ? cells : children).filter((cell) => !getVisibility(cell).hiddenReason);
}

function getSpan(cell: Element, attribute: 'rowspan' | 'colspan'): number {
  const span = parseInt(cell.getAttribute(attribute) ?? cell.getAttribute(`aria-${attribute}`) ?? '');
  // `rowspan="0"` extends to the end of the row group.
  return span > 0 ? span : span === 0 && attribute === 'rowspan' ? Infinity : 1;
}

function getRowKind(row: Element, cells: Element[]): BlockKind {
  const filledCells = cells.filter((cell) => cell.textContent.trim());
  if (row.closest('tfoot')) return 'footer_row';
  if (cells.length === 1 && cells.every((cell) => getSpan(cell, 'colspan') > 1)) return 'spanning_row';
  const isHeader = (cell: Element): boolean => cell.matches('th:not([scope=row]),[role=columnheader]');
  // The corner cell of a header is often an empty `td`.
  const hasOnlyHeaders = cells.every(isHeader) || (filledCells.length > 1 && filledCells.every(isHeader));
  return row.closest('thead') || hasOnlyHeaders ? 'header_row' : 'row';
}

function isEmphasized(row: Element, cells: Element[]): boolean {
  const isBold = (cell: Element): boolean =>
    Number(getVisibility(cell.firstElementChild ?? cell).style.fontWeight) >= MIN_BOLD_WEIGHT;
  return /total|summary/i.test(row.className) || cells.every((cell) => !cell.textContent.trim() || isBold(cell));
}

/** Reads rows in document order. */
export class TableReader {
  /** By row group, the cells that span into the next row, indexed by column. */
  readonly #spanningCells = new Map<Element | null, (SpanningCell | undefined)[]>();

  /** Returns the labels and values of a row such as `th td th td`, if its table has no column headers. */
  readProperties(row: Element): string[][] | undefined {
    const cells = getCells(row);
    const isAlternating = cells.every((cell, index) => cell.matches(index % 2 === 0 ? 'th' : 'td'));
    if (cells.length < 4 || !isAlternating || row.closest('table')?.tHead) return undefined;
    const texts = cells.map(getCellText);
    return texts.flatMap((text, index) => (index % 2 === 0 ? [[text, texts[index + 1] ?? '']] : []));
  }

  readRow(row: Element): Block {
    const cells = getCells(row);
    const kind = getRowKind(row, cells);
    const spanningCells = this.#spanningCells.get(row.parentElement) ?? [];
    this.#spanningCells.set(row.parentElement, spanningCells);
    const texts: string[] = [];
    const repeatedCells: number[] = [];
    const addSpanningCells = (): void => {
      for (let above; (above = spanningCells[texts.length])?.remainingRowCount; above.remainingRowCount--)
        repeatedCells.push(texts.push(above.text) - 1);
    };
    for (const cell of cells) {
      addSpanningCells();
      const cellText = getCellText(cell);
      for (let offset = 0; offset < Math.min(getSpan(cell, 'colspan'), MAX_COLUMN_SPAN); offset++) {
        // A header applies to each column that it spans. A value belongs to the first.
        const text = offset === 0 || kind === 'header_row' ? cellText : '';
        spanningCells[texts.length] = { text, remainingRowCount: getSpan(cell, 'rowspan') - 1 };
        texts.push(text);
      }
    }
    addSpanningCells();
    return {
      kind,
      text: kind === 'spanning_row' ? texts.join(' ').trim() : texts.join(' | '),
      cells: texts,
      repeated_cells: repeatedCells,
      is_emphasized: kind === 'row' && isEmphasized(row, cells),
    };
  }
}

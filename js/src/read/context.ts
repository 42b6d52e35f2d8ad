// A control's context: its row or card, its section, and the modal dialog that blocks it.
import {
  containsElement,
  findClosest,
  getParentElement,
  hasSimilarSibling,
  inclusiveAncestors,
  isSubtreeSmall,
} from '../dom';
import { memoizeByElement } from '../element-cache';
import { hasVolatileContent, isVolatile, queryAllCached } from '../mutations';
import { stripTimes, truncate } from '../strings';
import { getAriaName, getControlName } from './accessible-name';
import { isPrivateField } from './private-fields';
import { findConcealment, isRowActionGroup } from './row-actions';
import { getRowParts } from './split-rows';
import { getTextPreview, getVisibleText } from './text';
import { isElementVisible } from './visibility';

export const DIALOG_SELECTOR = 'dialog,[role=dialog],[role=alertdialog],[aria-modal=true]';
export const HEADING_SELECTOR = 'h1,h2,h3,h4,h5,h6,[role=heading]';
const ROW_SELECTOR = 'tr,li,article,[role=row],[role=listitem],[role=article]';
const ROW_BOUNDARY_SELECTOR = `body,main,nav,table,tbody,ul,ol,[role=listbox],[role=menu],[role=tablist],${DIALOG_SELECTOR}`;
const NON_ROW_TEXT_SELECTOR = 'button,[role=button],[role=menu],[role=listbox],[role=tooltip]';
const MAX_ROW_TEXT_LENGTH = 400;
const LANDMARK_ROLES: Record<string, string> = {
  nav: 'navigation',
  header: 'banner',
  footer: 'contentinfo',
  aside: 'complementary',
  dialog: 'dialog',
  search: 'search',
  main: 'main',
};
const REGION_ROLES = new Set([
  ...Object.values(LANDMARK_ROLES),
  'alertdialog',
  'listbox',
  'menu',
  'menubar',
  'tablist',
  'tabpanel',
  'grid',
  'tree',
  'toolbar',
  'radiogroup',
]);

const isExcludedFromRowText = (element: Element): boolean =>
  isRowActionGroup(element) ||
  (element.hasAttributes()
    ? element.matches(NON_ROW_TEXT_SELECTOR) || (element.hasAttribute('contenteditable') && isPrivateField(element))
    : element.localName === 'button');

const readRowText = (row: Element, shouldSkip: (element: Element) => boolean): string =>
  getRowParts(row)
    .map((part) => getVisibleText(part, { maxLength: MAX_ROW_TEXT_LENGTH, shouldSkip }))
    .filter(Boolean)
    .join(' ');

const getRowText = memoizeByElement((row) => readRowText(row, isExcludedFromRowText));

/** Returns the card around `list`, if a sibling card repeats the list, as for a list of actions. */
const findCardAroundList = memoizeByElement((list): Element | undefined => {
  if (!list.matches('ul,ol') || !isSubtreeSmall(list, 60)) return undefined;
  const repeatsList = (sibling: Element | null): boolean =>
    sibling !== null &&
    isSubtreeSmall(sibling, 200) &&
    [...sibling.querySelectorAll(list.localName)].some((other) => other.textContent === list.textContent);
  return inclusiveAncestors(getParentElement(list))
    .take(3)
    .find((card) => repeatsList(card.previousElementSibling) || repeatsList(card.nextElementSibling));
});

/** Returns the table row, article or card around a list or a deep wrapper, unless it is a page's layout. */
function findOuterRow(start: Element, ownTextLength: number): Element | undefined {
  const container = findClosest(start, `tr,article,[role=row],table,[role=listbox],${DIALOG_SELECTOR}`);
  const row = container?.matches(ROW_SELECTOR) ? container : findCardAroundList(start);
  const { length } = row ? getRowText(row) : '';
  return length > ownTextLength && length <= MAX_ROW_TEXT_LENGTH ? row : undefined;
}

/** Returns the closest row-like ancestor that has more text than `control`. */
export const findRow = memoizeByElement((control): Element | undefined => {
  const group = findConcealment(control)?.group ?? inclusiveAncestors(control).take(8).find(isRowActionGroup);
  const ownTextLength = group || isExcludedFromRowText(control) ? 0 : getTextPreview(control).length;
  let fallback: Element | undefined;
  let depth = 0;
  for (const ancestor of inclusiveAncestors(getParentElement(group ?? control))) {
    if (ancestor.childElementCount > 30) break;
    if (ancestor.matches(ROW_BOUNDARY_SELECTOR) || ++depth > 8)
      return fallback ?? findOuterRow(ancestor, ownTextLength);
    const text = getRowText(ancestor);
    if (text.length <= ownTextLength || !/[\p{L}\d]/u.test(text)) continue;
    if (ancestor.matches(ROW_SELECTOR)) return ancestor;
    if (text.length > MAX_ROW_TEXT_LENGTH) break;
    // A card's footer has its own text, but only the heading distinguishes the card from its siblings.
    const headingCount = ancestor.querySelectorAll(HEADING_SELECTOR).length;
    if (
      headingCount === 1 &&
      hasSimilarSibling(ancestor) &&
      !(fallback && hasSimilarSibling(fallback) && fallback.localName !== 'div')
    )
      return ancestor;
    if (
      headingCount > 1 ||
      (fallback &&
        ancestor.querySelectorAll(control.localName).length >
          2 * fallback.querySelectorAll(control.localName).length + 2)
    )
      break;
    if (!ancestor.matches('td,th,label,[role=cell],[role=gridcell]')) fallback ??= ancestor;
  }
  return fallback;
});

export function getContextText(control: Element): string {
  const row = findRow(control);
  return row ? truncate(getRowText(row)) : '';
}

/** Returns the row text that distinguishes `control` from its counterparts in other rows, without volatile parts. */
export function getRowIdentity(control: Element, isEditable: boolean): string {
  const row = findRow(control);
  if (!row || !(row.matches(ROW_SELECTOR) || (!isEditable && hasSimilarSibling(row)))) return '';
  return hasVolatileContent() ? getStableRowText(row) : stripTimes(getRowText(row));
}

const getStableRowText = memoizeByElement((row) =>
  stripTimes(
    readRowText(
      row,
      (descendant) =>
        isExcludedFromRowText(descendant) || (isVolatile(descendant) && /^[\d\s.,:%]*$/.test(descendant.textContent)),
    ),
  ),
);

export function getContainerLabel(container: Element): string {
  const title = container.querySelector(container.localName === 'fieldset' ? 'legend' : HEADING_SELECTOR);
  return truncate(getAriaName(container) || (title ? getTextPreview(title) : ''));
}

/** Returns the label of the closest labelled group or dialog that contains `element`. */
export const getGroupLabel: (element: Element) => string = memoizeByElement((element) => {
  const parent = getParentElement(element);
  if (!parent) return '';
  const isGroup = parent.matches(
    `fieldset,[role=group],[role=radiogroup],[role=tabpanel],[role=listbox],[role=menu],${DIALOG_SELECTOR}`,
  );
  return (isGroup && getContainerLabel(parent)) || getGroupLabel(parent);
});

export const getRegionRole: (element: Element) => string | undefined = memoizeByElement((element) => {
  const parent = getParentElement(element);
  if (!parent) return undefined;
  const role = parent.getAttribute('role') ?? LANDMARK_ROLES[parent.localName] ?? '';
  return REGION_ROLES.has(role) ? role : getRegionRole(parent);
});

const findTopModal = memoizeByElement((): Element | undefined => {
  const modals = queryAllCached('dialog[open],[aria-modal=true]').filter(
    (dialog) => dialog.matches(':modal,[aria-modal=true]') && (isElementVisible(dialog) || getTextPreview(dialog)),
  );
  return modals.findLast((dialog) => dialog.matches(':focus-within')) ?? modals.at(-1);
});

export const getOpenModal = (): Element | undefined => findTopModal(document.documentElement);

/**
 * Returns the modal that blocks `element`. Popups are exempt, because dialogs often attach their dropdowns to the body.
 */
export function getBlockingModal(element: Element): Element | undefined {
  const modal = getOpenModal();
  if (!modal || containsElement(modal, element)) return undefined;
  return modal.matches(':modal') || !findClosest(element, '[role=listbox],[role=menu],:popover-open')
    ? modal
    : undefined;
}

/** Returns a short description of `element`, or of its dialog, for messages such as an occlusion error. */
export function describeElement(element: Element): string {
  const subject = findClosest(element, DIALOG_SELECTOR) ?? element;
  const text = getContainerLabel(subject) || getTextPreview(subject) || getControlName(subject);
  const kind = subject.matches(DIALOG_SELECTOR) ? 'dialog' : subject.localName;
  return text ? `${kind} "${truncate(text, 120)}"` : kind;
}

export function describeBlockingModal(element: Element): string | undefined {
  const modal = getBlockingModal(element);
  return modal && describeElement(modal);
}

// Finds what shows that a list is only a part of its records: filters, a next page and unrendered rows.
import { type Control } from '../bindings';
import { findClosest, getChildElements, queryAll } from '../dom';
import { sanitizeText, truncate } from '../strings';
import { getControlName } from './accessible-name';
import { describeControl, getValue } from './control';
import { isPrivateField } from './private-fields';
import { getVisibleProxy } from './proxy-element';
import { isDisabled, isTextField } from './roles';
import { getVisibleText } from './text';
import { getVisibility, isElementVisible } from './visibility';

const NEXT_PAGE_PATTERN =
  /^[\s›»→>]*(next( page| \d+( \w+)?)?|go to (the )?next page|older( posts)?|weiter|nächste( seite)?|(page )?suivante?|siguiente|próxima|successiva|avanti|volgende|далее|次へ|下一页|다음)[\s›»→>]*$|^[›→>]$/i;
const LOAD_MORE_PATTERN =
  /^\W*((show|load|view|see|display) (the )?(\d+ )?(more|older|next|remaining)|\d+ more|more(?= [a-z]+s\b))(?! (info|about|detail|option|filter|setting|action))\b/i;
const PAGER_SELECTOR = '[class*=pagin i],[class*=pager i],[aria-label*=pagin i]';
const FILTER_SELECTOR = '[id*=filter i],[class*=filter i],[aria-label*=filter i]';
const SELECTED_SELECTOR =
  '[aria-selected=true],[aria-pressed=true],[aria-current]:not([aria-current=false]),.active,.selected';
const MAX_LABEL_LENGTH = 60;
/** A list is virtualized if it reserves blank space for more than this many rows. */
const MAX_BLANK_ROW_COUNT = 8;

const getFieldDescription = (field: Element): string =>
  [getControlName(field), field.id, field.getAttribute('name'), field.getAttribute('placeholder')].join(' ');

export const isSearchField = (field: Element): boolean =>
  isTextField(field) &&
  (field.matches('[type=search],[role=searchbox],[name=q],[role=search] *') ||
    /search|filter/i.test(getFieldDescription(field)));

/** Returns whether `element` is in a filter panel. A class such as "filtered" on the list's own wrapper does not count. */
function isInFilterPanel(element: Element): boolean {
  const panel = element.closest(FILTER_SELECTOR);
  return panel !== null && !panel.querySelector('table,[role=row],h1,article') && !element.closest(PAGER_SELECTOR);
}

function isActiveFilter(field: Element): boolean {
  if (isPrivateField(field) || field.closest('tbody')) return false;
  if (!(field instanceof HTMLSelectElement)) return isSearchField(field);
  const description = getFieldDescription(field);
  if (field.value === '' || /sort|order by|page|rows|entries|size|length/i.test(description)) return false;
  const hasAllOption = /^(all|any)\b/i.test(field.options[0]?.label ?? '');
  return hasAllOption || /filter|show/i.test(description) || isInFilterPanel(field);
}

const findSelectedElements = (): Element[] =>
  queryAll(SELECTED_SELECTOR).filter(
    (element) =>
      element.matches('a,button,li,[role=tab],[role=menuitem]') &&
      element.textContent.trim().length <= MAX_LABEL_LENGTH &&
      isElementVisible(element),
  );

export function getActiveFilters(): string[] {
  const values = queryAll('input,select').filter((field) => isElementVisible(field) && isActiveFilter(field));
  const toggles = queryAll('input:checked').filter((toggle) => getVisibleProxy(toggle) && !toggle.closest('tr'));
  const texts = [
    ...values.map(getValue),
    ...toggles
      .filter((toggle) => isInFilterPanel(toggle) || /\b(only|hide)\b/i.test(getControlName(toggle)))
      .map(getControlName),
    ...findSelectedElements()
      .filter(isInFilterPanel)
      .map((element) => getVisibleText(element)),
  ];
  return texts.map((text) => truncate(sanitizeText(text))).filter(Boolean);
}

export const getSelectedLabels = (): string[] =>
  findSelectedElements()
    .map((element) => getVisibleText(element))
    .filter(Boolean);

function isNextPageControl(element: Element): boolean {
  if (element.matches('[rel~=next]')) return true;
  if (element.textContent.trim().length >= 30) return false;
  const text = sanitizeText(element.textContent);
  const names = [element.getAttribute('aria-label') ?? text, element.getAttribute('title') ?? ''];
  if (names.some((name) => NEXT_PAGE_PATTERN.test(name))) return true;
  // An icon is identified by its class.
  const isIcon = !/[\p{L}\d]/u.test(text) && element.closest(PAGER_SELECTOR) !== null;
  return isIcon && element.closest('[class*=next i]:not([class*=jump i])') !== null;
}

/** Returns the link whose number follows that of the current page, which is marked or is not a link. */
function findNextPageNumber(controls: Element[]): Element | undefined {
  const getNumber = (element: Element): number => Number(/^\d+$/.exec(element.textContent.trim())?.[0]);
  const links = controls.filter((control) => getNumber(control) > 0 && control.closest(PAGER_SELECTOR));
  const numbered = queryAll(`:is(${PAGER_SELECTOR}) *`).filter((element) => getNumber(element) > 0);
  const current =
    numbered.find((element) => element.matches(`${SELECTED_SELECTOR},.current`)) ??
    numbered.find(
      (element) =>
        !element.matches('option') && !links.some((link) => link.contains(element) || element.contains(link)),
    );
  return current && links.find((link) => getNumber(link) === getNumber(current) + 1);
}

/** Returns the control that extends the list. One that is inside a record only expands that record. */
function findLoadMoreControl(controls: Element[]): Element | undefined {
  const matches = controls.filter((control) => LOAD_MORE_PATTERN.test(sanitizeText(control.textContent)));
  const isInRecord = (control: Element): boolean =>
    (control.closest('li,article,tr,p')?.textContent.trim().length ?? 0) >
    control.textContent.length + MAX_LABEL_LENGTH;
  return matches.length === 1
    ? matches.find((control) => !isInRecord(control) && !control.closest('aside'))
    : undefined;
}

export function findNextPageControl(): Control | undefined {
  const isUsable = (element: Element): boolean =>
    Boolean(getVisibleProxy(element)) && !isDisabled(element) && !element.closest('.disabled');
  const controls = queryAll('a[href],button,[role=button],[role=link]').filter(
    (element) => element.textContent.trim().length < MAX_LABEL_LENGTH || element.matches('[rel~=next]'),
  );
  const candidates = controls.filter((element) => isNextPageControl(element) && isUsable(element));
  const next =
    candidates.find((element) => element.matches('[rel~=next]')) ??
    candidates.at(-1) ??
    [findNextPageNumber(controls), findLoadMoreControl(controls)].find((element) => element && isUsable(element));
  return next && describeControl(next);
}

/** Returns a lower bound on the number of records of `container`, or 0 if all of them appear to be rendered. */
export function getMinListLength(container: Element, firstItem: Element): number {
  const rows = [...container.querySelectorAll('tr,[role=row]')];
  const isTable = rows.length > 0;
  const items = isTable
    ? rows.filter((row) => !row.querySelector('[role=columnheader],thead th') && !row.closest('thead'))
    : [...getChildElements(container)];
  const declaredLength = Number(container.getAttribute('aria-rowcount') ?? firstItem.getAttribute('aria-setsize'));
  if (declaredLength > 0) return Math.max(0, Math.floor(declaredLength) - (isTable ? rows.length - items.length : 0));
  const filledItems = items.filter((item) => item.textContent.trim() && isElementVisible(item));
  const [first] = filledItems;
  const boxes = filledItems.map((item) => item.getBoundingClientRect());
  const top = boxes.reduce((min, box) => Math.min(min, box.top), Infinity);
  const filledHeight = boxes.reduce((max, box) => Math.max(max, box.bottom), -Infinity) - top;
  if (!first || filledItems.length < 4 || filledHeight <= 0) return 0;
  // A virtualized list scrolls through blank space that stands for the missing rows.
  const scroller = findClosest(first, (element) => /auto|scroll/.test(getVisibility(element).style.overflowY));
  const isOwnScroller =
    scroller &&
    scroller.scrollHeight > scroller.clientHeight &&
    scroller.textContent.length <= container.textContent.length;
  const rowHeight = filledHeight / filledItems.length;
  const blankRowCount = isOwnScroller ? (scroller.scrollHeight - filledHeight) / rowHeight : 0;
  return blankRowCount > MAX_BLANK_ROW_COUNT
    ? Math.floor(filledItems.length + blankRowCount) - MAX_BLANK_ROW_COUNT / 2
    : 0;
}

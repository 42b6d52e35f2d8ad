// Finds an option in a custom list, scrolling a virtualized one, and checks that the list took it.
import { type ControlHandle, type ListKind, type OptionSearch, type OptionSearchScope } from '../bindings';
import {
  containsElement,
  findClosest,
  getChildNodes,
  getFocusedElement,
  getParentElement,
  getReferencedElements,
  inclusiveAncestors,
  queryAll,
} from '../dom';
import { clearElementCaches } from '../element-cache';
import { getScrollRange } from '../geometry';
import { getControlName } from '../read/accessible-name';
import { describeControl, getValue } from '../read/control';
import { findElement } from '../read/locate';
import { acceptsText, getAriaRole } from '../read/roles';
import { getTextPreview } from '../read/text';
import { isElementVisible } from '../read/visibility';
import { normalizeText } from '../strings';
import { waitForTasks } from './pacing';
import { waitForAnimationFrames } from './settle';

const LIST_SELECTOR = '[role=listbox],[role=grid],[role=tree],[role=treegrid],[role=menu],ul';
const OPTION_SELECTOR = '[role=option],[role=treeitem],[role^=menuitem]';
const MAX_MATCH_COUNT = 5;
/** One call scrolls for this long, which is less than the timeout of a call. */
const SCROLL_DURATION_MS = 1000;
const LOAD_MORE_TIMEOUT_MS = 1500;

/** The last search that had one match. */
let lastMatch: { option: Element; initialValue: string; showsOtherOption: boolean } | undefined;

const isStandaloneList = (control: Element): boolean => control.matches('[role=listbox]');

/** Returns the lists that `control`, or the search field that it opened, refers to. They can be hidden. */
function getOwnLists(control: Element): Element[] {
  if (isStandaloneList(control)) return [control];
  const focused = getFocusedElement();
  const owners = focused && acceptsText(focused) ? [control, focused] : [control];
  const referenced = owners.flatMap((owner) =>
    ['aria-controls', 'aria-owns'].flatMap((attribute) => getReferencedElements(owner, attribute)),
  );
  return referenced.flatMap((element) => {
    if (!element.matches(LIST_SELECTOR)) return [...element.querySelectorAll(LIST_SELECTOR)];
    // A virtualized list can have an empty box for screen readers, next to the options that it displays.
    const parent = element.checkVisibility() && !isElementVisible(element) ? getParentElement(element) : null;
    return parent && !containsElement(parent, control) ? parent : element;
  });
}

function* getDescendants(parent: Element): Generator<Element, undefined> {
  for (const child of getChildNodes(parent)) {
    if (!(child instanceof Element)) continue;
    yield child;
    yield* getDescendants(child);
  }
}

/** Prefers an option named `label`, then one whose first part is `label`, then one with any such part. */
function findMatches(lists: Element[], label: string): Element[] {
  const ranks = new Map<Element, number>();
  for (const element of lists.flatMap((list) => [...getDescendants(list)])) {
    const text = normalizeText(element.textContent);
    const isOption = element.matches(OPTION_SELECTOR);
    const mayHaveName = isOption && (text.includes(label) || element.hasAttribute('aria-label'));
    const hasName = mayHaveName && normalizeText(getControlName(element)) === label;
    if ((!hasName && text !== label) || !isElementVisible(element)) continue;
    const option = findClosest(element, OPTION_SELECTOR);
    // The gate judged the list, so a button or a link in it is not an option. Nor is a group's heading.
    if (!option && (findClosest(element, getAriaRole)?.matches('a,button,[role=button],[role=link]') ?? false))
      continue;
    if (!option && lists.some((list) => list.querySelector('[role=option]')?.getClientRects()[0]?.width)) continue;
    const item = option ?? findClosest(element, 'tr,[role=row]') ?? element;
    const rank = hasName ? 0 : normalizeText(item.textContent).startsWith(label) ? 1 : 2;
    ranks.set(option ?? element, Math.min(rank, ranks.get(option ?? element) ?? rank));
  }
  const bestRank = Math.min(...ranks.values());
  const matches = [...ranks.keys()].filter((element) => ranks.get(element) === bestRank).slice(0, 50);
  return matches.filter((element) => !matches.some((other) => other !== element && containsElement(element, other)));
}

function findScroller(list: Element): Element | undefined {
  const canScroll = (element: Element): boolean =>
    !element.matches('html,body') &&
    element.clientHeight > 0 &&
    getScrollRange(element, 'y') > element.clientHeight / 4 &&
    getComputedStyle(element).overflowY !== 'visible';
  return [list, ...getDescendants(list).take(20), ...inclusiveAncestors(list).take(4)].find(canScroll);
}

/** Sets the offset, and waits until the list has rendered it. */
async function scrollListTo(scroller: Element, top: number): Promise<void> {
  const initialText = scroller.textContent;
  scroller.scrollTo({ top, behavior: 'instant' });
  // The native event comes with the next frame. Most lists render at once on this one, which is much faster.
  scroller.dispatchEvent(new Event('scroll'));
  await Promise.resolve();
  for (let frame = 0; frame < 3 && scroller.textContent === initialText; frame++) await waitForAnimationFrames(1);
  clearElementCaches();
}

/** Scrolls down until an option matches. Returns true if the time for one call ended first. */
async function scrollToMatch(list: Element, label: string, isFromTop: boolean): Promise<boolean> {
  const scroller = findScroller(list);
  if (!scroller) return false;
  const deadline = performance.now() + SCROLL_DURATION_MS;
  if (isFromTop) await scrollListTo(scroller, 0);
  while (performance.now() < deadline) {
    const [match] = findMatches([list], label);
    if (match) {
      match.scrollIntoView({ block: 'nearest', behavior: 'instant' });
      await waitForAnimationFrames(3);
      return false;
    }
    const { scrollTop, scrollHeight } = scroller;
    await scrollListTo(scroller, scrollTop + scroller.clientHeight * 0.9);
    if (scroller.scrollTop > scrollTop) continue;
    // An infinite list loads more at its end.
    await waitForTasks(0, LOAD_MORE_TIMEOUT_MS);
    if (scroller.scrollHeight === scrollHeight) return false;
  }
  return true;
}

const getDisplayedValue = (control: Element): string =>
  isStandaloneList(control) ? '' : normalizeText(getValue(control) || getTextPreview(control));

/** A popup also uses `aria-selected` for its highlighted option, so there the control must display it too. */
function isSelectedInMultiple(option: Element, control: Element, label: string): boolean {
  return (
    option.matches('[aria-selected=true],[aria-checked=true]') &&
    findClosest(option, '[aria-multiselectable=true]') !== undefined &&
    (isStandaloneList(control) ||
      getDisplayedValue(control)
        .split(/\s*[,;]\s*/)
        .includes(label))
  );
}

export function getListKind(handle: ControlHandle): ListKind {
  const control = findElement(handle);
  if (control instanceof HTMLInputElement && control.list) return 'datalist';
  return control && isStandaloneList(control) ? 'standalone' : 'popup';
}

export async function findOption(
  handle: ControlHandle,
  rawLabel: string,
  scope: OptionSearchScope,
): Promise<OptionSearch> {
  const [control, label] = [findElement(handle), normalizeText(rawLabel)];
  const ownLists = control ? getOwnLists(control) : [];
  const hasOwnList = ownLists.length > 0;
  const otherLists = scope === 'rendered' ? [] : queryAll('[role=listbox]').filter(isElementVisible).slice(-1);
  const lists = hasOwnList ? ownLists : otherLists;
  const list = lists.find(isElementVisible);
  const isUnfinished =
    scope !== 'rendered' && list !== undefined && (await scrollToMatch(list, label, scope === 'from_top'));
  clearElementCaches();
  const matches = findMatches(lists, label);
  const [option] = matches;
  const initialValue = control ? getDisplayedValue(control) : '';
  const showsOtherOption = initialValue !== '' && initialValue !== label && findMatches(lists, initialValue).length > 0;
  lastMatch = option && { option, initialValue, showsOtherOption };
  return {
    matches: matches.slice(0, MAX_MATCH_COUNT).map((match) => describeControl(match)),
    hasOwnList,
    isUnfinished,
    isSelected: Boolean(option && control && isSelectedInMultiple(option, control, label)),
  };
}

/** Returns false if the page shows that the click did not choose the option that `findOption` found. */
export function wasOptionAccepted(handle: ControlHandle): boolean {
  const control = findElement(handle);
  if (!control || !lastMatch || getDisplayedValue(control) !== lastMatch.initialValue) return true;
  const { option, showsOtherOption } = lastMatch;
  return option.isConnected && isElementVisible(option)
    ? option.ariaSelected !== 'false' || option.ariaChecked === 'true' || acceptsText(control)
    : !showsOtherOption;
}

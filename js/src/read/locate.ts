// Finds controls anywhere in the document: by name for exact steps, by words for a search, and by id.
import {
  type Control,
  type ControlHandle,
  type Match,
  type Target,
  type TargetPurpose,
  BEHIND_MODAL_PENALTY,
} from '../bindings';
import {
  containsElement,
  findClosest,
  getChildElements,
  getParentElement,
  getRoots,
  hasSimilarSibling,
  inclusiveAncestors,
  isSubtreeSmall,
} from '../dom';
import { memoizeByElement } from '../element-cache';
import { queryAllCached } from '../mutations';
import { escapeRegExp, normalizeText } from '../strings';
import { findNearbyLabel, getControlName, getPlaceholder } from './accessible-name';
import { findRow, getBlockingModal, getContextText } from './context';
import { describeControl, getFingerprint, getIdentityHash, getLinkUrl, getRoleOrText, isSubmitter } from './control';
import { getElementByControlId } from './control-ids';
import { getHoverAnchor, getVisibleProxy } from './proxy-element';
import {
  acceptsText,
  CONTROL_SELECTOR,
  FIELD_SELECTOR,
  getAriaRole,
  getControlRole,
  hasPointerListener,
  isField,
} from './roles';
import { getRowParts } from './split-rows';
import { getTextPreview, getVisibleText } from './text';
import { isElementVisible } from './visibility';

const MAX_MATCH_COUNT = 20;
const NAME_SOURCE_SELECTOR = '[aria-label],[aria-labelledby],[title],[alt],svg,slot';
const CANDIDATE_SELECTOR = `a,button,summary,${FIELD_SELECTOR},[role],[onclick],[tabindex],[draggable],[title],[aria-label],img[alt],[class*=icon],[class*=fa-]`;
const MAX_CONTROL_TEXT_LENGTH = 3000;
const MAX_CONTROL_SIZE = 200;
const ROW_SELECTOR = 'tr,li,article,[role=row]';

/** Returns the elements whose text matches `pattern`. A subtree with no match is skipped after one test. */
function findElementsByText(pattern: RegExp): Element[] {
  const matches: Element[] = [];
  const queue: ParentNode[] = [...getRoots()];
  for (const parent of queue) {
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
      const text = child.textContent;
      if (!pattern.test(text)) continue;
      queue.push(child);
      if (text.length < MAX_CONTROL_TEXT_LENGTH && isSubtreeSmall(child, MAX_CONTROL_SIZE)) matches.push(child);
    }
  }
  return matches;
}

const toWordPattern = (word: string): string => escapeRegExp(word).replaceAll("'", "['‘’]");

/**
 * Returns every element whose name could contain `words`. Compares `textContent`, which is much cheaper than a name.
 */
function findCandidates(words: string[]): Element[] {
  const patterns = words.map((word) => new RegExp(toWordPattern(word), 'iu'));
  const containsAllWords = (text: string): boolean => patterns.every((pattern) => pattern.test(text));
  const isCandidate = (element: Element): boolean => {
    const label = element.getAttribute('aria-label');
    const text = element.textContent;
    if (containsAllWords(text) || element.hasAttribute('aria-labelledby')) return true;
    if (label?.trim())
      return containsAllWords(`${label} ${getPlaceholder(element)}`) || element.getAttribute('role') === 'combobox';
    if (!/\p{L}/u.test(text) || element.hasAttribute('role') || element.hasAttribute('title') || isField(element))
      return true;
    return element.firstElementChild !== null && element.querySelector(NAME_SOURCE_SELECTOR) !== null;
  };
  const phrasePattern = new RegExp(words.map(toWordPattern).join('[^\\p{L}\\p{N}]*'), 'iu');
  return [
    ...new Set([
      ...queryAllCached(CANDIDATE_SELECTOR).filter(isCandidate),
      ...(words.length > 0 ? findElementsByText(phrasePattern) : []),
    ]),
  ];
}

const splitWords = (text: string): string[] => normalizeText(text).match(/[\p{L}\p{N}']+/gu) ?? [];

/** Removes the markers that forms add to a label, such as `*`, `:` and `(required)`. */
const stripLabelMarkers = (name: string): string =>
  name.replace(/^[\s*]+|([\s*:：…]|\.\.\.|\((required|optional)\))+$/g, '');

function getNameRank(element: Element, targetName: string): number | undefined {
  const name = normalizeText(getControlName(element));
  if (name === targetName) return 0;
  if (stripLabelMarkers(name) === stripLabelMarkers(targetName)) return 1;
  const aliases = isField(element)
    ? [getPlaceholder(element), findNearbyLabel(element)]
    : [getTextPreview(element), getAriaRole(element) === 'combobox' && findNearbyLabel(element)];
  return aliases.some((alias) => alias && stripLabelMarkers(normalizeText(alias)) === stripLabelMarkers(targetName))
    ? 2
    : undefined;
}

/**
 * Ranks how close the text `near` is to `element`, searching no ancestor that contains another match. Matches whole
 * words: "Invoice 10" does not match "Invoice 104".
 */
function getProximityRank(element: Element, near: string, matchCounts: Map<Element, number>): number | undefined {
  const pattern = new RegExp(
    `(?<![\\p{sc=Latin}\\p{N}])${escapeRegExp(normalizeText(near))}(?![\\p{sc=Latin}\\p{N}])`,
    'u',
  );
  const context = normalizeText(getContextText(element));
  if (context === normalizeText(near)) return 0;
  if (pattern.test(context)) return 1;
  const row = findRow(element);
  let isInsideRow = true;
  for (const ancestor of inclusiveAncestors(element)) {
    if (ancestor !== row && (ancestor === document.body || (matchCounts.get(ancestor) ?? 0) > 1)) return undefined;
    if (ancestor !== row && ancestor.matches('table,tbody,ul,ol')) isInsideRow = false;
    if (isInsideRow && pattern.test(normalizeText(getTextPreview(ancestor)))) return 2;
    if (!isInsideRow && isOuterRow(ancestor) && pattern.test(getTextOutsideList(ancestor, element))) return 3;
    if (ancestor.matches(ROW_SELECTOR)) isInsideRow = false;
  }
  return undefined;
}

/** A cell and a list have similar siblings too, but are not records. */
const isOuterRow = (element: Element): boolean =>
  hasSimilarSibling(element) && !element.matches('td,th,table,tbody,ul,ol,[role=rowgroup]');

/** Returns the text of `row` without the list that contains `element`, whose other items are other records. */
function getTextOutsideList(row: Element, element: Element): string {
  const innerRows = [...inclusiveAncestors(element)].filter((ancestor) => ancestor.matches(ROW_SELECTOR));
  const lists = innerRows.map(getParentElement);
  if (lists.includes(row)) return '';
  const shouldSkip = (descendant: Element): boolean => lists.includes(descendant);
  return normalizeText(getVisibleText(row, { maxLength: 600, shouldSkip }));
}

/** Returns the text of the outermost row around `element`, which includes that of any row in it. */
function getOutermostRowText(element: Element): string | undefined {
  let row = element.closest(ROW_SELECTOR);
  // The record of a list item without a row around it can be any ancestor.
  if (row?.localName === 'li' && row.textContent.trim() === element.textContent.trim())
    row = row.parentElement?.closest(ROW_SELECTOR) ?? null;
  for (let outer = row; outer; outer = outer.parentElement?.closest(ROW_SELECTOR) ?? null) row = outer;
  return row ? getRawRowText(row) : undefined;
}

const getRawRowText = memoizeByElement((row) =>
  getRowParts(row)
    .map((part) => part.textContent.toLowerCase())
    .join(' '),
);

function suitsPurpose(element: Element, purpose: TargetPurpose): boolean {
  const role = getRoleOrText(element);
  if (purpose === 'type') return acceptsText(element) || /combobox|textbox|slider|spinbutton/.test(role);
  if (purpose === 'select') return /combobox|listbox/.test(role);
  if (purpose === 'option') return role === 'option';
  if (purpose === 'upload') return element.matches('[type=file]');
  if (purpose === 'check' || purpose === 'uncheck') return /checkbox|radio|switch/.test(role);
  return role !== 'text';
}

/** Plain text is a valid target for a pointer action, but for a click only if it or an ancestor has a listener. */
function isActionableText(element: Element, purpose: TargetPurpose): boolean {
  if (element.role === 'listbox') return isElementVisible(element) && (purpose === 'select' || purpose === 'scroll');
  if (
    !isElementVisible(element) ||
    [...getChildElements(element)].some(
      (child) => getTextPreview(child) === getTextPreview(element) && !element.hasAttribute('aria-label'),
    ) ||
    findClosest(element, (ancestor) => getAriaRole(ancestor) ?? ancestor.localName === 'label')
  )
    return false;
  if (purpose === 'click' || purpose === 'option')
    return (
      findClosest(
        element,
        (ancestor) =>
          ancestor !== document.body && hasPointerListener(ancestor) && isSubtreeSmall(ancestor, MAX_CONTROL_SIZE),
      ) !== undefined
    );
  return ['hover', 'drag', 'scroll', 'double_click', 'right_click', 'upload'].includes(purpose);
}

/** The gate authorized the action on the list, so a button or link elsewhere must never match as one of its options. */
const isListOption = (element: Element): boolean =>
  /^(option|menuitemradio|menuitemcheckbox|treeitem)$/.test(getRoleOrText(element)) ||
  (/^(clickable|text|menuitem)$/.test(getRoleOrText(element)) &&
    findClosest(element, 'li,[role=listbox],[role=menu]') !== undefined);

const matchesRole = (actual: string, expected: string): boolean =>
  actual === expected ||
  (expected === 'textbox' && actual === 'searchbox') ||
  (expected === 'button' && actual === 'clickable');

/** Returns equal values for links to one URL, and for identical submit buttons of one form, unless a script differs. */
function describeEffect(element: Element): unknown {
  const attributes = [...element.attributes].filter(({ name }) =>
    /^(data-|on|hx-|form|name$|value$|target$|download$)/.test(name),
  );
  const signature = attributes.map(({ name, value }) => `${name}=${value}`).join();
  if (hasPointerListener(element)) return element;
  if (/^(?!javascript:)[^#]+$/.test(element.getAttribute('href') ?? '')) return `${getLinkUrl(element)} ${signature}`;
  const form = isSubmitter(element) && !element.closest(ROW_SELECTOR) && !getContextText(element) ? element.form : null;
  return form?.method === 'post' ? `${[...document.forms].indexOf(form)} ${signature}` : element;
}

export function locateControls(target: Target, purpose: TargetPurpose): Match[] {
  const targetName = normalizeText(target.name);
  const candidates = findCandidates(splitWords(stripLabelMarkers(targetName)));
  const nearWords = candidates.length > 50 ? splitWords(target.near ?? '') : [];
  const nameMatches = candidates.flatMap((element) => {
    // Skip rows that lack `nearWords` before computing names, because a table can have thousands.
    const row = nearWords.length > 0 ? getOutermostRowText(element) : undefined;
    if (row && !nearWords.every((word) => row.includes(word))) return [];
    const isUsable = getControlRole(element) ? getVisibleProxy(element) : isActionableText(element, purpose);
    const rank =
      isUsable &&
      (purpose !== 'option' || isListOption(element)) &&
      (!target.role || matchesRole(getRoleOrText(element), normalizeText(target.role)))
        ? getNameRank(element, targetName)
        : undefined;
    return rank === undefined ? [] : [{ element, rank }];
  });
  const matchCounts = new Map<Element, number>();
  for (const { element } of nameMatches)
    for (const ancestor of inclusiveAncestors(element)) matchCounts.set(ancestor, (matchCounts.get(ancestor) ?? 0) + 1);
  const ranked = nameMatches.flatMap(({ element, rank }) => {
    const proximityRank = target.near ? getProximityRank(element, target.near, matchCounts) : 0;
    if (proximityRank === undefined) return [];
    return [
      {
        element,
        rank:
          (getBlockingModal(element) || findClosest(element, '[inert]') ? BEHIND_MODAL_PENALTY : 0) +
          (suitsPurpose(element, purpose) ? 0 : 100) +
          // A combobox and its open list often have one label.
          (element.role === 'listbox' ? 50 : 0) +
          rank * 10 +
          proximityRank * 2 +
          (getHoverAnchor(element) ? 1 : 0),
      },
    ];
  });
  const bestRank = ranked.reduce((minimum, { rank }) => Math.min(minimum, rank), Infinity);
  const bestMatches = ranked.filter(({ rank }) => rank === bestRank).slice(0, MAX_MATCH_COUNT);
  // A menu item and the link inside it are one target; keep the innermost.
  const innermost = bestMatches.filter(
    ({ element }) => !bestMatches.some((other) => other.element !== element && containsElement(element, other.element)),
  );
  const areInterchangeable = new Set(innermost.map(({ element }) => describeEffect(element))).size === 1;
  return innermost
    .slice(0, areInterchangeable ? 1 : undefined)
    .map(({ element, rank }) => ({ rank, control: describeControl(element) }));
}

/** Returns the controls, visible or hidden, whose name contains every word of `query`. */
export function findControlsByName(query: string): Element[] {
  const words = splitWords(query);
  return findCandidates(words).filter(
    (element) =>
      getControlRole(element) && words.every((word) => normalizeText(getControlName(element)).includes(word)),
  );
}

/** Returns the visible controls whose name and row text together contain every word of `query`. */
export function searchControls(query: string, maxCount: number): Control[] {
  const words = splitWords(query);
  const rows = [
    ...findElementsByText(
      new RegExp(escapeRegExp(words.findLast((word) => /\d/.test(word)) ?? words.at(-1) ?? ''), 'iu'),
    ),
  ].filter((element) => element.childElementCount <= 30);
  const controls: Control[] = [];
  for (const element of new Set([
    ...findControlsByName(query),
    ...rows.flatMap((row) => (row.textContent.length < 2000 ? [...row.querySelectorAll(CONTROL_SELECTOR)] : [])),
  ])) {
    if (controls.length === maxCount) break;
    const text = getVisibleProxy(element) && normalizeText(`${getControlName(element)} ${getContextText(element)}`);
    if (text && words.every((word) => text.includes(word))) controls.push(describeControl(element));
  }
  return controls;
}

/** Returns the element for `handle`, or its re-rendered replacement, without checking its fingerprint. */
export function findElement(handle: ControlHandle): Element | undefined {
  return getElementByControlId(handle.id, (identity) =>
    findCandidates(splitWords(handle.name.replace(/‹.*?›/g, ''))).filter(
      (element) => getVisibleProxy(element) && getIdentityHash(element) === identity,
    ),
  );
}

/** Returns the element for `handle` if it is visible and its fingerprint is unchanged. */
export function findUnchangedElement(handle: ControlHandle): Element | undefined {
  const element = findElement(handle);
  return element && getVisibleProxy(element) && getFingerprint(element) === handle.fingerprint ? element : undefined;
}

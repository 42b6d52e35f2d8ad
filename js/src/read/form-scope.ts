// The form, dialog or section around a control, and the fields in it.
import {
  findClosest,
  getElementAtPoint,
  getFormElements,
  getParentElement,
  getShadowRoot,
  inclusiveAncestors,
  isSubtreeSmall,
} from '../dom';
import { queryAllCached } from '../mutations';
import { DIALOG_SELECTOR, getContainerLabel, getOpenModal, HEADING_SELECTOR } from './context';
import { FIELD_SELECTOR, getAriaRole } from './roles';
import { getTextPreview } from './text';
import { getVisibility, isElementVisible } from './visibility';

export const MAX_CONTAINER_DESCENDANTS = 250;
const MAX_SIBLING_COUNT = 12;
export const ANY_FIELD_SELECTOR = `${FIELD_SELECTOR},input[type=hidden],[role=checkbox],[role=switch],[role=radio],[role=combobox]`;

/** Returns the outermost ancestor, up to `main`, with at most `MAX_CONTAINER_DESCENDANTS` descendants. */
export function findContextContainer(element: Element): Element {
  let container = element;
  for (const ancestor of inclusiveAncestors(getParentElement(element))) {
    if (ancestor === document.documentElement || !isSubtreeSmall(ancestor, MAX_CONTAINER_DESCENDANTS)) break;
    container = ancestor;
    if (ancestor.matches('main,[role=main]')) break;
  }
  return container;
}

/** Returns the enclosing dialog element, or a floating panel that acts as one. */
export function findEnclosingDialog(element: Element): Element | undefined {
  const isFloatingPanel = (ancestor: Element): boolean =>
    /(^|[\s_-])(modal|dialog|popup|popconfirm)($|\s)/i.test(ancestor.getAttribute('class') ?? '') ||
    (getVisibility(ancestor).position === 'fixed' &&
      !ancestor.matches('header,nav,aside,footer') &&
      !ancestor.querySelector('nav,main') &&
      isSubtreeSmall(ancestor, 30));
  return (
    findClosest(element, DIALOG_SELECTOR) ??
    findClosest(getParentElement(element), (ancestor) => ancestor !== document.body && isFloatingPanel(ancestor))
  );
}

/** Returns the dialog in front of the page, wherever the focus is. */
export function findFrontDialog(): Element | undefined {
  const findAtHeight = (fraction: number): Element | undefined => {
    const element = getElementAtPoint(innerWidth / 2, innerHeight * fraction);
    // A backdrop or a panel can be the hit element itself, so the search starts at its child.
    return element ? findEnclosingDialog(element.firstElementChild ?? element) : undefined;
  };
  return (
    getOpenModal() ??
    queryAllCached(DIALOG_SELECTOR).findLast(isElementVisible) ??
    [0.5, 0.35, 0.2].values().map(findAtHeight).find(Boolean)
  );
}

export function findFields(scope: Element): Element[] {
  const formElements = scope instanceof HTMLFormElement ? getFormElements(scope) : [];
  const shadowFields = isSubtreeSmall(scope, 2000)
    ? [...scope.querySelectorAll('*')].flatMap((descendant) => [
        ...(getShadowRoot(descendant)?.querySelectorAll(FIELD_SELECTOR) ?? []),
      ])
    : [];
  const fields = new Set([...scope.querySelectorAll(ANY_FIELD_SELECTOR), ...formElements, ...shadowFields]);
  return [...fields].filter(
    (field) =>
      field.matches('[role=switch],[role=checkbox],[role=radio],[role=combobox],[type=file]') ||
      (!field.matches('button,fieldset,output,object') && getAriaRole(field) !== 'button'),
  );
}

/** Yields the elements before `element` and before each of its ancestors inside `boundary`, nearest first. */
export function* precedingElements(element: Element, boundary: Element): Generator<Element, undefined> {
  for (const ancestor of inclusiveAncestors(element)) {
    if (ancestor === boundary) return;
    let sibling = ancestor.previousElementSibling;
    for (let count = 0; sibling && count < MAX_SIBLING_COUNT; count++, sibling = sibling.previousElementSibling)
      yield sibling;
  }
}

/** Returns the heading that says what `element`, a form or a control outside one, is for. */
export function getHeading(element: Element, dialog: Element | undefined): string {
  const dialogLabel = dialog && getContainerLabel(dialog);
  if (dialogLabel) return dialogLabel;
  // Each of several headings in a form names only one of its sections.
  const [ownHeading, secondHeading] = element.querySelectorAll(HEADING_SELECTOR);
  if (ownHeading && !secondHeading) return getTextPreview(ownHeading);
  const findHeading = (candidate: Element): Element | null =>
    candidate.matches(HEADING_SELECTOR)
      ? candidate
      : !candidate.matches('nav,aside,form,section,article') && isSubtreeSmall(candidate, 30)
        ? candidate.querySelector(HEADING_SELECTOR)
        : null;
  const heading = precedingElements(element, dialog ?? document.body)
    .map(findHeading)
    .find((candidate) => candidate && isElementVisible(candidate));
  return heading ? getTextPreview(heading) : '';
}

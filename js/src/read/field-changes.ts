// Records each field's value before the first input to its form, and reports the fields that have changed since.
// `defaultValue` would not do: a framework fills a form by script, and reuses it for another record.
import { type FieldChange } from '../bindings';
import { containsElement, findClosest, getElementAtPoint, getFocusedElement } from '../dom';
import { clearElementCaches } from '../element-cache';
import { DIALOG_SELECTOR } from './context';
import { getCheckedState, getOwnerForm } from './control';
import { CUSTOM_SELECT_SELECTOR, describeChange, readFieldValue } from './field-description';
import { ANY_FIELD_SELECTOR, findContextContainer, findEnclosingDialog, findFields } from './form-scope';
import { findEnclosingControl, getControlRole } from './roles';
import { getVisibility } from './visibility';

interface TrackedField {
  scope: Element;
  route: string;
  initialValue: string;
  value: string;
  /** Described as soon as it differs, because a wizard or a tab can remove the field before it is saved. */
  change?: FieldChange;
}

const MAX_TRACKED_FIELD_COUNT = 2000;
const MAX_CHANGE_COUNT = 200;
const FORM_STATE_PATTERN = /csrf|xsrf|nonce|token|viewstate|captcha|timestamp/i;

const trackedFields = new Map<Element, TrackedField>();
/** Elements without a role that were clicked in a form. Any of them can be a custom toggle. */
const clickedElements = new Map<Element, TrackedField>();
let lastInputTarget: Element | undefined;

const getRoute = (): string => location.pathname + (/^#!?\/[^?]*/.exec(location.hash)?.[0] ?? '');

const findScope = (element: Element): Element =>
  getOwnerForm(element) ?? findEnclosingDialog(element) ?? findContextContainer(element);

const isFormOrDialog = (scope: Element): boolean => scope.matches(`form,${DIALOG_SELECTOR}`);

const isRendered = (element: Element): boolean =>
  element.checkVisibility() || (element.isConnected && getComputedStyle(element).display === 'contents');

function trackScope(target: Element): void {
  const [scope, route] = [findScope(target), getRoute()];
  const customSelects = scope.querySelectorAll('[aria-haspopup=listbox]');
  const ownField = target.matches(ANY_FIELD_SELECTOR) ? [target] : [];
  for (const field of [...ownField, ...findFields(scope), ...customSelects]) {
    if (trackedFields.size >= MAX_TRACKED_FIELD_COUNT && field !== target) break;
    const isFormState = field.matches('[type=hidden]') && FORM_STATE_PATTERN.test(field.getAttribute('name') ?? '');
    if (trackedFields.has(field) || isFormState) continue;
    const value = readFieldValue(field);
    trackedFields.set(field, { scope, route, initialValue: value, value });
  }
}

/** Returns whether the last input edited `field`, as opposed to loading another record into it. */
function wasEdited(field: Element, scope: Element): boolean {
  const target = lastInputTarget;
  if (!target?.isConnected || target === field) return true;
  if (findClosest(target, 'a[href]:not([href^="#"],[href^=javascript],[href=""]),[role=treeitem]')) return false;
  // A dropdown is often attached to the body.
  if (findClosest(target, (ancestor) => /^(absolute|fixed)$/.test(getVisibility(ancestor).position))) return true;
  const row = isFormOrDialog(scope) ? undefined : findClosest(target, 'tr,li,[role=row]');
  return containsElement(row ?? scope, target) && (!row || containsElement(row, field));
}

/** Returns the field that a re-render put in the place of `field`, if it has kept the changed `value`. */
function findReplacement(field: Element, value: string): Element | undefined {
  const candidates = [
    document.getElementById(field.id),
    ...document.getElementsByName(field.getAttribute('name') ?? ''),
  ];
  const isReplacement = (candidate: Element | null): boolean =>
    candidate !== null &&
    !trackedFields.has(candidate) &&
    readFieldValue(candidate) === value &&
    isRendered(findScope(candidate));
  return candidates.find(isReplacement) ?? undefined;
}

function updateChanges(): void {
  const route = getRoute();
  const scopeStates = new Map<Element, boolean>();
  const isCurrent = (tracked: TrackedField): boolean => {
    if (!scopeStates.has(tracked.scope)) scopeStates.set(tracked.scope, isRendered(tracked.scope));
    return tracked.route === route && scopeStates.get(tracked.scope) === true;
  };
  for (const [element, tracked] of clickedElements) if (!isCurrent(tracked)) clickedElements.delete(element);
  for (const [field, tracked] of [...trackedFields]) {
    // A removed field keeps its value, so a re-render that its own input caused loses no change.
    const value = field.isConnected || field === lastInputTarget ? readFieldValue(field) : tracked.value;
    if (value !== tracked.value) {
      if (!wasEdited(field, tracked.scope)) tracked.initialValue = value;
      tracked.value = value;
      tracked.change = undefined;
    }
    const isChanged = tracked.value !== tracked.initialValue;
    const replacement = isChanged && !field.isConnected && tracked.route === route && findReplacement(field, value);
    if (replacement) trackedFields.set(replacement, Object.assign(tracked, { scope: findScope(replacement) }));
    if (isChanged) tracked.change ??= describeChange(replacement || field, tracked.scope, tracked.initialValue, value);
    const isKept = isCurrent(tracked) && (field.isConnected || (isChanged && isFormOrDialog(tracked.scope)));
    if (replacement || !isKept) trackedFields.delete(field);
  }
}

/** Must be called before an input reaches `target`. */
export function recordInput(target: Element): void {
  updateChanges();
  trackScope(target);
  lastInputTarget = target;
}

/** Handles the first event of each input, including a user's own. */
export function handleInputEvent(event: Event): void {
  if (!event.isTrusted) return;
  const isPointer = event instanceof PointerEvent;
  const element = isPointer ? getElementAtPoint(event.clientX, event.clientY) : getFocusedElement();
  if (!element || (!isPointer && element === lastInputTarget)) return;
  clearElementCaches();
  const target = findEnclosingControl(element) ?? element;
  recordInput(target);
  const scope = findScope(target);
  if (isPointer && isFormOrDialog(scope) && getControlRole(target) === 'clickable') {
    const change = { ...describeChange(target, scope, '', 'clicked'), kind: 'checkbox' };
    clickedElements.set(target, { scope, route: getRoute(), initialValue: '', value: 'clicked', change });
  }
  clearElementCaches();
}

/** Makes the current values the initial ones, after they have been saved. */
export function acceptFieldChanges(): void {
  trackedFields.clear();
  clickedElements.clear();
}

/** A checkbox that selects its row changes no data. */
const isRowSelector = ({ kind, name }: FieldChange): boolean => kind === 'checkbox' && /^select\b/i.test(name);

/** Returns the change that activating `target` would make. Rust sets the new value of a select. */
function predictChange(target: Element): FieldChange | undefined {
  const checked = getCheckedState(target);
  if (checked === undefined && !target.matches(`select,${CUSTOM_SELECT_SELECTOR}`)) return undefined;
  const newValue = checked === undefined ? '' : checked ? 'unchecked' : 'checked';
  return describeChange(target, findScope(target), readFieldValue(target), newValue);
}

/**
 * Returns the changes that an action on `target` could save, and last, if `isActivated`, its own. A control with no
 * fields around it, such as a toolbar's or a confirmation's, could save any.
 */
export function getChangedFields(target: Element | undefined, isActivated: boolean): FieldChange[] {
  updateChanges();
  if (target) trackScope(target);
  const ownScope = target && (findEnclosingDialog(target) ?? getOwnerForm(target));
  const isLocal = ownScope && findFields(ownScope).some((field) => !field.matches('[type=hidden]'));
  const ownChange = target && isActivated ? predictChange(target) : undefined;
  const changes = [...clickedElements, ...trackedFields].flatMap(([element, { scope, change }]) => {
    const isInScope = !isLocal || containsElement(ownScope, scope) || containsElement(scope, ownScope);
    return change && isInScope && !(element === target && (ownChange ?? clickedElements.has(element))) ? [change] : [];
  });
  return [...changes.slice(0, MAX_CHANGE_COUNT), ...(ownChange ? [ownChange] : [])].filter(
    (change) => !isRowSelector(change),
  );
}

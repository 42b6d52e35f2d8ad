// Determines which elements are controls, and their roles (https://www.w3.org/TR/html-aam-1.0/).
import { findClosest, getChildNodes, getParentElement, getShadowRoot, hasSimilarSibling, isSubtreeSmall } from '../dom';
import { memoizeByElement } from '../element-cache';
import { getArea, getViewportBox } from '../geometry';
import { memoizeUntilMutation } from '../mutations';
import { Signal, dispatchSignal } from '../signals';
import { findConcealment } from './row-actions';
import { getVisibility, isPickerOpen } from './visibility';

const WIDGET_ROLES = [
  'button',
  'link',
  'checkbox',
  'radio',
  'switch',
  'textbox',
  'searchbox',
  'combobox',
  'slider',
  'spinbutton',
  'option',
  'tab',
  'menuitem',
  'menuitemcheckbox',
  'menuitemradio',
  'treeitem',
];
const WIDGET_ROLE_SET = new Set(WIDGET_ROLES);
const INPUT_ROLES: Record<string, string> = {
  button: 'button',
  submit: 'button',
  reset: 'button',
  image: 'button',
  file: 'button',
  checkbox: 'checkbox',
  radio: 'radio',
  range: 'slider',
  number: 'spinbutton',
  search: 'searchbox',
};
const NON_TEXT_INPUT_TYPES = new Set(['button', 'submit', 'reset', 'image', 'file', 'checkbox', 'radio', 'hidden']);
const NON_CLICKABLE_TAGS = new Set(['html', 'body', 'form', 'main', 'iframe', 'slot', 'br', 'option', 'dialog']);

export const FIELD_SELECTOR = 'input:not([type=hidden]),textarea,select,[contenteditable]:not([contenteditable=false])';
export const CONTROL_SELECTOR = `a[href],button,summary,${FIELD_SELECTOR},${WIDGET_ROLES.map((role) => `[role~=${role}]`).join()}`;

export function isTextField(element: Element): element is HTMLInputElement | HTMLTextAreaElement {
  return (
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && !NON_TEXT_INPUT_TYPES.has(element.type))
  );
}

/** The part of https://w3c.github.io/edit-context/ that is used here. TypeScript's DOM library lacks it. */
interface EditContext {
  text: string;
  updateSelection: (start: number, end: number) => void;
}

export const getEditContext = (element: Element): EditContext | undefined =>
  (element as { editContext?: EditContext | null }).editContext ?? undefined;

export function isEditingHost(element: Element): element is HTMLElement {
  if (getEditContext(element) && !(element instanceof HTMLFormElement)) return true;
  const mayBeEditable = element.hasAttribute('contenteditable') || element === document.body;
  return (
    mayBeEditable &&
    element instanceof HTMLElement &&
    element.isContentEditable &&
    !element.parentElement?.isContentEditable
  );
}

export const acceptsText = (element: Element): boolean => isTextField(element) || isEditingHost(element);

export const isField = (element: Element): boolean =>
  element.matches('input,textarea,select') || isEditingHost(element);

/** Returns the explicit or implicit ARIA widget role. */
export function getAriaRole(element: Element): string | undefined {
  const explicitRole = element
    .getAttribute('role')
    ?.split(' ')
    .find((role) => WIDGET_ROLE_SET.has(role));
  if (explicitRole) return explicitRole;
  if (element instanceof HTMLInputElement) {
    return element.type === 'hidden' ? undefined : element.list ? 'combobox' : (INPUT_ROLES[element.type] ?? 'textbox');
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (element.localName) {
    case 'a':
      return element.hasAttribute('href') ? 'link' : undefined;
    case 'button':
    case 'summary':
      return 'button';
    // Only the picker of a customizable select is rendered in the page.
    case 'option':
      return element.checkVisibility() && isPickerOpen(element.closest('select')) ? 'option' : undefined;
    case 'textarea':
      return 'textbox';
    default:
      return isEditingHost(element) ? 'textbox' : undefined;
  }
}

/** Avoids one signal per element on pages that have listeners only on the root or on native controls. */
const hasAnyPointerListener = memoizeByElement(() => dispatchSignal(Signal.hasPointerListener));

export function hasPointerListener(element: Element): boolean {
  return (
    element.hasAttribute('onclick') ||
    element.hasAttribute('onmousedown') ||
    (hasAnyPointerListener(document.documentElement) && dispatchSignal(Signal.hasPointerListener, element))
  );
}

const getCursor = memoizeUntilMutation((element) => getComputedStyle(element).cursor);

function containsControl(element: Element): boolean {
  if (element.querySelector(CONTROL_SELECTOR) ?? getShadowRoot(element)?.querySelector(CONTROL_SELECTOR)) return true;
  return (
    element.querySelector('slot') !== null &&
    [...getChildNodes(element)].some(
      (child) => child instanceof Element && (child.matches(CONTROL_SELECTOR) || containsControl(child)),
    )
  );
}

function hasOwnPointerCursor(element: Element): boolean {
  const parent = getParentElement(element);
  const cursor = getCursor(element);
  return /^(pointer|grab|move)$/.test(cursor) && (!parent || getCursor(parent) !== cursor);
}

const isListWithListener = memoizeByElement((list) => list.matches('ul,ol,menu') && hasPointerListener(list));

function hasOwnHandler(element: Element): boolean {
  const list = element.localName === 'li' ? element.parentElement : null;
  return (
    hasPointerListener(element) ||
    element.getAttribute('draggable') === 'true' ||
    (list !== null && isListWithListener(list))
  );
}

/** Returns whether the element's listener is for event delegation, so that its descendants are the click targets. */
function delegatesEvents(element: Element): boolean {
  const descendants = element.querySelectorAll('*');
  return (
    descendants.length > 40 ||
    [...descendants].some(
      (descendant) => hasOwnHandler(descendant) || (!hasOwnPointerCursor(element) && hasOwnPointerCursor(descendant)),
    )
  );
}

/**
 * Returns whether the element has text outside its controls, and is not a labelled field or a component that wraps one.
 */
function isStandaloneRow(element: Element): boolean {
  if (
    getShadowRoot(element) ||
    !isSubtreeSmall(element, 60) ||
    element.querySelector('label,textarea,select,input:not([type=checkbox])')
  )
    return false;
  const hasOwnText = (parent: Element): boolean =>
    [...parent.childNodes].some((child) =>
      child instanceof Element
        ? !child.matches(CONTROL_SELECTOR) && !hasOwnHandler(child) && hasOwnText(child)
        : /\p{L}{3}/u.test(child.textContent ?? ''),
    );
  return hasOwnText(element);
}

function isCustomClickable(element: Element): boolean {
  if (NON_CLICKABLE_TAGS.has(element.localName)) return false;
  if (getVisibility(element).hiddenReason && !findConcealment(element)) return false;
  const hasPointerCursor = hasOwnPointerCursor(element);
  const isFocusable =
    element.getAttribute('tabindex') === '0' &&
    !getVisibility(element).isScrollContainer &&
    !element.matches('[role=tabpanel],[role=region],[role=dialog],[role=listbox],[role=menu],pre');
  if (!hasPointerCursor && !isFocusable && !hasOwnHandler(element)) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (
    findClosest(getParentElement(element), 'a[href],button,label,summary,[role=button],[role=option],[role=tab]') &&
    !hasOwnHandler(element)
  )
    return false;
  if (getArea(getVisibility(element).box) > getArea(getViewportBox()) / 2 && innerHeight > 400) return false;
  // A clickable row can contain its own buttons, but a plain wrapper duplicates the control inside it.
  if (!containsControl(element) && !delegatesEvents(element))
    return hasPointerCursor || element.textContent.length <= 200;
  return (hasPointerCursor || (hasPointerListener(element) && hasSimilarSibling(element))) && isStandaloneRow(element);
}

export const getControlRole = memoizeByElement(
  (element): string | undefined => getAriaRole(element) ?? (isCustomClickable(element) ? 'clickable' : undefined),
);

/** Returns the control that contains `element`, or that a label containing `element` refers to. */
export function findEnclosingControl(element: Element | null): Element | undefined {
  const control = findClosest(element, getControlRole);
  return control ?? (findClosest(element, 'label') as HTMLLabelElement | undefined)?.control ?? undefined;
}

export function isDisabled(element: Element): boolean {
  return element.matches(':disabled') || findClosest(element, '[aria-disabled=true]') !== undefined;
}

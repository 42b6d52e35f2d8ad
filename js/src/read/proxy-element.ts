// Styled checkboxes, radios, selects and file inputs hide the native control and display a proxy element instead.
import { getChildElements, getParentElement, inclusiveAncestors } from '../dom';
import { memoizeByElement } from '../element-cache';
import { hasArea } from '../geometry';
import { getCodeEditor } from './code-editor';
import { getControlRole, isField } from './roles';
import { findConcealment } from './row-actions';
import { getVisibility, isElementVisible } from './visibility';

const RESTYLABLE_SELECTOR = 'input[type=checkbox],input[type=radio],input[type=file],input[type=range],select';

export const COMBOBOX_INPUT_SELECTOR = 'input[role=combobox]';

const isTransparent = (element: Element): boolean =>
  element.checkVisibility() && getComputedStyle(element).opacity === '0' && element.childElementCount <= 2;

export function getLabels(element: Element): HTMLLabelElement[] {
  return [...((element as Partial<HTMLInputElement>).labels ?? [])];
}

/** Returns the visible element that a user clicks for this control: the control itself, its proxy, or undefined. */
const getClickableProxy = memoizeByElement((element): Element | undefined => {
  const editor = getCodeEditor(element);
  if (editor) return editor.container;
  if (isElementVisible(element)) return element;
  const parent = getParentElement(element);
  if (!parent) return undefined;
  // A custom select makes its search input, or that input's wrapper, transparent while it displays a selection.
  const transparentElement = element.matches(COMBOBOX_INPUT_SELECTOR) && [element, parent].findLast(isTransparent);
  if (transparentElement)
    return inclusiveAncestors(getParentElement(transparentElement)).take(2).find(isElementVisible);
  if (getVisibility(parent).hiddenReason) return undefined;
  if (!element.matches(RESTYLABLE_SELECTOR)) {
    // A link around floated or positioned content has no box of its own.
    const hasNoBox = !getVisibility(element).hiddenReason && !hasArea(getVisibility(element).box);
    return hasNoBox ? [...getChildElements(element)].find(isElementVisible) : undefined;
  }
  // A hidden `select` is operated through the custom widget that replaces it, not through its label.
  const isSelect = element instanceof HTMLSelectElement;
  const label = isSelect ? undefined : getLabels(element).find(isElementVisible);
  const style = getComputedStyle(element);
  const isTransparentOverlay =
    style.opacity === '0' &&
    style.visibility === 'visible' &&
    element.ariaHidden !== 'true' &&
    hasArea(element.getBoundingClientRect());
  // A custom slider keeps the clipped native input inside its thumb.
  const isInSliderThumb = element.matches('[type=range]') && style.position === 'absolute' && element.checkVisibility();
  return (isTransparentOverlay || isInSliderThumb) && isElementVisible(parent) && !label ? parent : label;
});

/** Returns the element to hover, if `element` is a row action that cannot be clicked until then. */
export function getHoverAnchor(element: Element): Element | undefined {
  if (
    getClickableProxy(element) ||
    (isField(element) && !element.matches('[type=checkbox],[type=submit],[type=button]'))
  )
    return undefined;
  return getControlRole(element) ? findConcealment(element)?.anchor : undefined;
}

/** Returns the visible element that represents this control on the page, if there is one. */
export const getVisibleProxy = (element: Element): Element | undefined =>
  getClickableProxy(element) ?? getHoverAnchor(element);

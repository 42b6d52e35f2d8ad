// Builds the `Control` record for an element.
import { type Control } from '../bindings';
import { findClosest, getFocusedElement, getReferencedElements } from '../dom';
import { toRect } from '../geometry';
import { hashValues, normalizeText, sanitizeText, stripTimes, truncate } from '../strings';
import { getControlName, getHints, getPlaceholder } from './accessible-name';
import { getCodeEditor } from './code-editor';
import { describeBlockingModal, getContextText, getGroupLabel, getRegionRole, getRowIdentity } from './context';
import { assignControlId } from './control-ids';
import { isPrivateField } from './private-fields';
import { getVisibleProxy } from './proxy-element';
import { acceptsText, getControlRole, getEditContext, isDisabled, isEditingHost, isTextField } from './roles';
import { isDrawnAsSelected } from './selection-state';
import { getTextPreview } from './text';
import { getVisibility, isInViewport } from './visibility';

/** Beyond this many, a select lists only the options that are selected or that the goal names. */
const MAX_OPTION_COUNT = 1000;

const formIds = new WeakMap<Element, number>();
let formCount = 0;

const getAriaAttribute = (element: Element, state: string): string | null => element.getAttribute(`aria-${state}`);

function getAriaBoolean(element: Element, state: string): boolean | undefined {
  const value = getAriaAttribute(element, state);
  return value === null ? undefined : value === 'true';
}

export function getOwnerForm(element: Element): HTMLFormElement | undefined {
  const form = (element as Partial<HTMLInputElement>).form ?? findClosest(element, 'form');
  return form instanceof HTMLFormElement ? form : undefined;
}

export function isSubmitter(element: Element): element is HTMLButtonElement | HTMLInputElement {
  const isButton = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  return isButton && (element.type === 'submit' || element.type === 'image') && element.form !== null;
}

export function getCheckedState(element: Element): boolean | undefined {
  if (element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio'))
    return element.checked;
  return getAriaBoolean(element, 'checked');
}

function getExpandedState(element: Element): boolean | undefined {
  if (element.localName === 'summary' && element.parentElement instanceof HTMLDetailsElement)
    return element.parentElement.open;
  return getAriaBoolean(element, 'expanded');
}

/** Returns the unredacted value. Callers must check `isPrivateField` before the value leaves the page. */
export function getValue(element: Element): string {
  const editor = getCodeEditor(element);
  if (editor) return editor.readLines().join('\n');
  if (element instanceof HTMLCanvasElement) return getEditContext(element)?.text ?? '';
  if (isTextField(element)) return element.value;
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => sanitizeText(option.label)).join(', ');
  if (element instanceof HTMLInputElement) return [...(element.files ?? [])].map((file) => file.name).join(', ');
  if (isEditingHost(element)) return element.innerText.replace(/\n+$/, '');
  return (
    getAriaAttribute(element, 'valuetext') ??
    getAriaAttribute(element, 'valuenow') ??
    (getControlRole(element) === 'combobox' ? getTextPreview(element) : '')
  );
}

function getValidationMessage(element: Element): string | undefined {
  if (getAriaBoolean(element, 'invalid')) {
    const messages = [
      ...getReferencedElements(element, 'aria-errormessage'),
      ...getReferencedElements(element, 'aria-describedby'),
    ];
    return truncate(sanitizeText(messages.map(getTextPreview).join(' ')));
  }
  if (!element.matches(':user-invalid')) return undefined;
  // Chromium's message can quote the value.
  return isPrivateField(element) ? '' : (element as HTMLInputElement).validationMessage;
}

function getValueRange(element: Element, role: string): Control['range'] {
  if (role !== 'slider' && role !== 'spinbutton') return undefined;
  const getNumber = (name: string, fallback: number | null): number | null => {
    const value = parseFloat(element.getAttribute(name) ?? getAriaAttribute(element, `value${name}`) ?? '');
    return Number.isFinite(value) ? value : fallback;
  };
  const isSlider = role === 'slider';
  return {
    min: getNumber('min', isSlider ? 0 : null),
    max: getNumber('max', isSlider ? 100 : null),
    step: getNumber('step', null),
  };
}

export const getLinkUrl = (element: Element): string | undefined =>
  (element instanceof HTMLAnchorElement && element.href) || undefined;

/** A `listbox` is not in the view, which lists its options, but a step can name it. */
export const getRoleOrText = (element: Element): string =>
  getControlRole(element) ?? (element.role === 'listbox' ? 'listbox' : 'text');

/** Hashes the properties that a re-rendered element must keep to be treated as the same control. */
export function getIdentityHash(element: Element): string {
  return hashValues(
    getRoleOrText(element),
    stripTimes(getControlName(element)),
    getRowIdentity(element, acceptsText(element)),
  );
}

export function getFingerprint(element: Element, identity = getIdentityHash(element)): string {
  return hashValues(identity, getLinkUrl(element), getCheckedState(element));
}

function addFieldProperties(element: Element, control: Control, goal: string): void {
  const value = getValue(element);
  control.private = isPrivateField(element) || undefined;
  control.filled = value !== '' || undefined;
  control.value = control.private || !value ? undefined : truncate(value);
  control.editable = acceptsText(element) || undefined;
  // `data-date-format` can be a date picker's only indication of its input format.
  control.placeholder = getPlaceholder(element) || sanitizeText(element.getAttribute('data-date-format')) || undefined;
  control.readonly = element.hasAttribute('readonly') || getAriaBoolean(element, 'readonly') || undefined;
  control.required = element.hasAttribute('required') || getAriaBoolean(element, 'required') || undefined;
  control.invalid = getValidationMessage(element);
  control.range = getValueRange(element, control.role);
  if (element instanceof HTMLInputElement) control.kind = element.type;
  else if (isEditingHost(element)) control.kind = 'contenteditable';
  else if (element.matches('select,textarea')) control.kind = element.localName;
  if (element instanceof HTMLSelectElement) {
    const isNamed = (option: HTMLOptionElement): boolean => goal !== '' && goal.includes(normalizeText(option.label));
    const options = [...element.options]
      .filter((option) => !option.hidden)
      .filter((option, index) => index < MAX_OPTION_COUNT || option.selected || isNamed(option))
      .slice(0, 2 * MAX_OPTION_COUNT);
    control.options = options.map((option) => ({
      label: sanitizeText(option.label),
      selected: option.selected || undefined,
      disabled: option.matches(':disabled') || undefined,
    }));
  }
}

/** `goal` is normalized. */
export function describeControl(element: Element, goal = ''): Control {
  const role = getRoleOrText(element);
  const proxy = getVisibleProxy(element) ?? element;
  const identity = getIdentityHash(element);
  const form = getOwnerForm(element);
  if (form && !formIds.has(form)) formIds.set(form, ++formCount);
  const ariaCurrent = getAriaAttribute(element, 'current');
  const control: Control = {
    id: assignControlId(element, identity),
    role,
    name: getControlName(element),
    rect: toRect(getVisibility(proxy).box),
    guard: getFingerprint(element, identity),
    hints: getHints(element) || undefined,
    checked: getCheckedState(element),
    expanded: getExpandedState(element),
    selected:
      getAriaBoolean(element, 'selected') ||
      getAriaBoolean(element, 'pressed') ||
      (ariaCurrent !== null && ariaCurrent !== 'false') ||
      isDrawnAsSelected(element) ||
      undefined,
    disabled: isDisabled(element) || undefined,
    focused: element === getFocusedElement() || undefined,
    popup:
      (getAriaAttribute(element, 'haspopup') ?? 'false') !== 'false' ||
      (getAriaAttribute(element, 'autocomplete') ?? 'none') !== 'none' ||
      (role === 'combobox' && element.localName !== 'select') ||
      element.matches('[data-toggle=dropdown],[data-bs-toggle=dropdown]') ||
      undefined,
    draggable:
      element.getAttribute('draggable') === 'true' ||
      (role === 'clickable' && /grab|move/.test(getVisibility(element).style.cursor)) ||
      undefined,
    href: getLinkUrl(element)?.replace(/^(data|javascript):.*/s, '$1:'),
    context: getContextText(element) || undefined,
    section: getGroupLabel(element) || undefined,
    region: getRegionRole(element),
    form: form && formIds.get(form),
    submits: isSubmitter(element) || undefined,
    off_screen: !isInViewport(proxy) || undefined,
    covered_by: describeBlockingModal(element),
  };
  if (element.localName === 'input' || !/^(link|button|clickable|text|tab|option|menuitem)$/.test(role))
    addFieldProperties(element, control, goal);
  return control;
}

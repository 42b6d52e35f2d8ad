// Sets the values that are not typed, and verifies them.
import { type ControlHandle, type FieldError, type ToggleState } from '../bindings';
import { getFocusedElement } from '../dom';
import { beginAction, recordEffect } from '../mutations';
import { getControlName } from '../read/accessible-name';
import { getActionContext } from '../read/action-context';
import { getCheckedState } from '../read/control';
import { recordInput } from '../read/field-changes';
import { findElement } from '../read/locate';
import { acceptsText } from '../read/roles';
import { normalizeText, sanitizeText } from '../strings';
import { armGuard } from './guard';
import { isPageBusy, pollUntil } from './pacing';

export const TARGET_DETACHED: FieldError = { reason: 'TARGET_CHANGED', detail: 'is gone' };
const STEP_TIMEOUT_MS = 300;

/** Arms a guard that blocks `key` if the focused element changes. Returns false if `approvedDigest` is stale. */
export function prepareKeyPress(key: string, approvedDigest: string | null): boolean {
  const matchesApproval = (): boolean =>
    approvedDigest === null || getActionContext(getFocusedElement(), key).digest === approvedDigest;
  if (!matchesApproval()) return false;
  const focused = getFocusedElement();
  beginAction();
  armGuard({
    input: 'keys',
    checkEvent: (_, isFirstEvent) =>
      !isFirstEvent || (getFocusedElement() === focused && matchesApproval()) ? 'passed' : 'changed',
  });
  return true;
}

/** Runs `change`, then dispatches the events of a native picker, whose UI is outside the page. */
export function applyFieldChange(field: HTMLElement, change: () => void): void {
  recordInput(field);
  beginAction();
  field.focus({ preventScroll: true });
  change();
  recordEffect();
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Returns whether the focused element is a writable text field. */
export function isFocusEditable(): boolean {
  const focused = getFocusedElement();
  return focused !== null && acceptsText(focused) && !focused.hasAttribute('readonly');
}

/** Returns the value that `field` would have after `text` is assigned to it. */
const sanitizeValue = (field: HTMLInputElement, text: string): string =>
  Object.assign(field.cloneNode() as HTMLInputElement, { value: text }).value;

export function hasPickedValue(handle: ControlHandle, text: string): boolean {
  const field = findElement(handle);
  if (!(field instanceof HTMLInputElement)) return true;
  // A color input replaces an invalid value with black.
  const isValid = field.type !== 'color' || field.value !== '#000000' || /^(#0+|black)$/i.test(text);
  return isValid && field.value === sanitizeValue(field, text);
}

export function setValue(handle: ControlHandle, text: string): FieldError | undefined {
  const field = findElement(handle);
  if (!(field instanceof HTMLInputElement)) return TARGET_DETACHED;
  const value = sanitizeValue(field, text);
  const isAccepted = field.type === 'range' ? Number(value) === Number(text) : (value === '') === (text === '');
  if (field.readOnly) return { reason: 'VALUE_REJECTED', detail: 'is read-only' };
  if (!isAccepted)
    return {
      reason: 'VALUE_REJECTED',
      detail: field.type === 'range' ? 'has no such position' : `takes an ISO ${field.type} value`,
    };
  applyFieldChange(field, () => (field.value = text));
  return undefined;
}

const getEnabledOptions = (select: HTMLSelectElement): HTMLOptionElement[] =>
  [...select.options].filter((option) => !option.matches(':disabled'));

function findOption(select: HTMLSelectElement, label: string): HTMLOptionElement | undefined {
  const options = getEnabledOptions(select);
  return (
    options.find((option) => sanitizeText(option.label) === label) ??
    options.find((option) => normalizeText(option.label) === normalizeText(label)) ??
    options.find((option) => option.value === label) ??
    // An option of a customizable select can contain an icon that is not part of its name.
    options.find((option) => option.firstElementChild && normalizeText(getControlName(option)) === normalizeText(label))
  );
}

export function selectOption(handle: ControlHandle, label: string): FieldError | undefined {
  const select = findElement(handle);
  if (!(select instanceof HTMLSelectElement)) return TARGET_DETACHED;
  const option = findOption(select, label);
  if (!option) {
    const labels = getEnabledOptions(select).map((candidate) => sanitizeText(candidate.label));
    return {
      reason: 'OPTION_NOT_FOUND',
      detail: `has no option "${label}" to choose; it offers ${labels.slice(0, 20).join(', ')}${labels.length > 20 ? ', …' : ''}`,
    };
  }
  if (!option.selected) applyFieldChange(select, () => (option.selected = true));
  return undefined;
}

export function isOptionSelected(handle: ControlHandle, label: string): boolean {
  const select = findElement(handle);
  return !(select instanceof HTMLSelectElement) || (findOption(select, label)?.selected ?? true);
}

export function getToggleState(handle: ControlHandle): ToggleState | undefined {
  const element = findElement(handle);
  if (!element) return undefined;
  if (element.matches('[type=checkbox]:indeterminate,[aria-checked=mixed]:not(input),[aria-pressed=mixed]'))
    return 'mixed';
  const ariaState = element.ariaPressed ?? element.ariaSelected;
  const isOn = getCheckedState(element) ?? (ariaState === null ? undefined : ariaState === 'true');
  return isOn === undefined ? undefined : isOn ? 'on' : 'off';
}

const readRangeValue = (widget: Element | undefined): number => parseFloat(widget?.ariaValueNow ?? '');

export async function focusRangeWidget(
  handle: ControlHandle,
  previousValue: number | null,
): Promise<number | undefined> {
  const hasChanged = (): boolean => readRangeValue(findElement(handle)) !== previousValue;
  if (!hasChanged()) await pollUntil(() => hasChanged() || !isPageBusy(), STEP_TIMEOUT_MS);
  const widget = findElement(handle);
  if (widget instanceof HTMLElement || widget instanceof SVGElement) widget.focus({ preventScroll: true });
  return widget === getFocusedElement() ? readRangeValue(widget) : undefined;
}

export const hasRangeValue = (handle: ControlHandle, value: number | null): boolean =>
  readRangeValue(findElement(handle)) === value;

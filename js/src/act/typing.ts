// Prepares a field for typing, paces the keys, and reads the text back.
import { type ControlHandle, type FieldKind, type GuardResult, type TypingState } from '../bindings';
import {
  containsElement,
  findClosest,
  getFocusedElement,
  getParentElement,
  getReferencedElements,
  inclusiveAncestors,
} from '../dom';
import { resumeAction } from '../mutations';
import { getControlName } from '../read/accessible-name';
import { getCodeEditor } from '../read/code-editor';
import { getOwnerForm, getValue } from '../read/control';
import { findElement } from '../read/locate';
import { markPrivate } from '../read/private-fields';
import { Signal, signalTarget } from '../signals';
import { acceptsText, getAriaRole, getEditContext, isTextField } from '../read/roles';
import { getLocale, getTextPreview } from '../read/text';
import { isElementVisible } from '../read/visibility';
import { hasInputListener } from '../signals';
import { TARGET_DETACHED } from './fields';
import { armGuard, disarmGuard } from './guard';
import { isPageBusy, pollUntil, waitForTasks } from './pacing';
import { isSameValue, toAlphanumeric } from './same-value';

/** How many levels of a field's ancestors can be part of its widget. */
const WIDGET_DEPTH = 3;
const MAX_PART_LENGTH = 8;
const MAX_CODE_BOX_WIDTH_PX = 80;
const MAX_CODE_LENGTH = 10;
const MIN_CODE_BOX_COUNT = 4;
/** A debounce keeps the page busy after every key, so the wait for a mask's own tasks is limited. */
const KEY_TIMEOUT_MS = 80;
const MIN_KEY_INTERVAL_MS = 40;
const FOCUS_ADVANCE_TIMEOUT_MS = 600;
const ECHO_TIMEOUT_MS = 2000;

interface TypingTarget {
  /** The field that receives the text: the target, or an editor that the target opened. */
  field: Element;
  kind: FieldKind;
  isSecret: boolean;
  /** For a split input, `field` and the inputs after it. */
  parts: HTMLInputElement[];
  /** The part that received the last key. */
  currentPart: Element;
  /** The parts' text before the last key, after which the page can submit and clear them. */
  previousPartsText: string;
  initialValue: string;
  initialWidgetText: string;
}

let typingTarget: TypingTarget | undefined;

const getWidgetAncestors = (field: Element): Element[] =>
  [...inclusiveAncestors(getParentElement(field)).take(WIDGET_DEPTH)].filter(
    (element) => !element.matches('html,body'),
  );

const getWidgetText = (field: Element): string => getWidgetAncestors(field).at(-1)?.textContent ?? '';

/** A custom `textbox` that is not editable builds its text from key events. */
const isKeyOnlyField = (field: Element): boolean => !acceptsText(field) && getAriaRole(field) === 'textbox';

const readText = (field: Element): string => (isKeyOnlyField(field) ? getTextPreview(field) : getValue(field));

const joinParts = (parts: HTMLInputElement[]): string => parts.map((part) => part.value).join('');

/** Returns whether `focused` takes input for `target`. A search box or custom select can move the focus on click. */
function isFocusDelegate(focused: Element, target: Element): boolean {
  if (containsElement(target, focused) || getControlName(focused) === getControlName(target)) return true;
  const popup =
    findClosest(focused, '[role=dialog],dialog,:popover-open') ?? getReferencedElements(focused, 'aria-controls')[0];
  return (
    (popup !== undefined &&
      !containsElement(popup, target) &&
      getOwnerForm(focused) !== (getOwnerForm(target) ?? null)) ||
    (!acceptsText(target) && focused.matches('[type=search],[role=searchbox],[role=combobox]'))
  );
}

/** Returns `field` and the inputs after it, if they are one row that takes a text of `textLength` in parts. */
function findParts(field: Element, textLength: number): HTMLInputElement[] {
  if (!(field instanceof HTMLInputElement) || textLength < 2) return [];
  const hasPartLength = (input: HTMLInputElement): boolean => input.maxLength > 0 && input.maxLength <= MAX_PART_LENGTH;
  if (!hasPartLength(field) && textLength > MAX_CODE_LENGTH) return [];
  const { top, width } = field.getBoundingClientRect();
  const isInRow = (input: HTMLInputElement): boolean =>
    input.type === field.type && Math.abs(input.getBoundingClientRect().top - top) < 4 && isElementVisible(input);
  const isSimilar = (input: HTMLInputElement): boolean =>
    field.maxLength === 1 ? input.maxLength === 1 : isInRow(input);
  const row = inclusiveAncestors(getParentElement(field))
    .take(WIDGET_DEPTH)
    .map((ancestor) => [...ancestor.querySelectorAll('input')].filter(isSimilar))
    .reduce((largest, inputs) => (inputs.length > largest.length ? inputs : largest), []);
  const parts = row.includes(field) ? row.slice(row.indexOf(field)) : [];
  if (parts.length < 2) return [];
  if (hasPartLength(field) && textLength > field.maxLength) {
    // The row can go on with another group.
    let capacity = 0;
    return parts.filter(hasPartLength).filter((part) => (capacity += part.maxLength) - part.maxLength < textLength);
  }
  const getUnnumberedName = (input: Element): string => getControlName(input).replace(/\d+/g, '');
  const isCode =
    row.length >= MIN_CODE_BOX_COUNT &&
    textLength <= parts.length + 1 &&
    (width <= MAX_CODE_BOX_WIDTH_PX || new Set(row.map(getUnnumberedName)).size === 1);
  return isCode ? parts : [];
}

function getFieldKind(field: Element, isSplit: boolean): FieldKind {
  const editor = getCodeEditor(field);
  if (editor) return editor.isTerminal ? 'terminal' : 'code_editor';
  if (isSplit) return 'split';
  // A rich text editor listens to keys too, but would treat them as shortcuts and close brackets.
  const isPlainText = isTextField(field) || field.childElementCount === 0 || getAriaRole(field) === 'spinbutton';
  const listeners = isPlainText ? [field, ...getWidgetAncestors(field).slice(0, 2)] : [];
  return isKeyOnlyField(field) || listeners.some((element) => hasInputListener(element, 'key'))
    ? 'key_listener'
    : 'plain';
}

function selectText(field: Element): void {
  // Only an editor's own shortcut selects its text.
  if (getCodeEditor(field)) return;
  if (isTextField(field)) return field.select();
  getSelection()?.selectAllChildren(field);
  const editContext = getEditContext(field);
  editContext?.updateSelection(0, editContext.text.length);
}

/** Verifies the focus, selects the existing text, and arms the guard for keyboard input. */
export function prepareTyping(handle: ControlHandle, isSecret: boolean, textLength: number): TypingState {
  const target = findElement(handle);
  const field = getFocusedElement();
  const isDelegate = (focused: Element): boolean =>
    !isSecret && (target ? isFocusDelegate(focused, target) : getControlName(focused) === handle.name);
  if (
    !field ||
    !(field === target ? acceptsText(field) || isKeyOnlyField(field) : acceptsText(field) && isDelegate(field))
  ) {
    const focusDescription = field && field !== document.body ? `"${getControlName(field)}"` : 'nothing';
    return {
      error: target
        ? { reason: 'FOCUS_LOST', detail: `did not keep the focus, which went to ${focusDescription}` }
        : TARGET_DETACHED,
    };
  }
  if (field.hasAttribute('readonly')) return { error: { reason: 'VALUE_REJECTED', detail: 'is read-only' } };
  const parts = findParts(field, textLength);
  const [kind, initialValue] = [getFieldKind(field, parts.length > 0), readText(field)];
  const initialWidgetText = kind === 'key_listener' ? getWidgetText(field) : '';
  hasWritten = false;
  typingTarget = {
    field,
    kind,
    isSecret,
    parts,
    currentPart: field,
    previousPartsText: '',
    initialValue,
    initialWidgetText,
  };
  if (isSecret) [field, ...parts].forEach(markPrivate);
  selectText(field);
  resumeAction();
  const allowedFields = new Set<Element | null>([field, ...parts]);
  armGuard({ input: 'keys', checkEvent: () => (allowedFields.has(getFocusedElement()) ? 'passed' : 'wrong_target') });
  // Digits overwrite a segment of a date, and Backspace in an empty one moves the focus.
  if (textLength > 0 && !isTextField(field) && getAriaRole(field) === 'spinbutton') return { kind };
  return { kind, backspaceCount: isKeyOnlyField(field) ? initialValue.length : Math.min(initialValue.length, 1) };
}

/** Waits for the page to move the focus from a full part. Moves it if the page does not, and selects the next part. */
async function advancePart(target: TypingTarget): Promise<void> {
  const index = target.parts.findIndex((part) => part === target.currentPart);
  const [part, nextPart] = target.parts.slice(index);
  const hasAdvanced = (): boolean => getFocusedElement() !== part;
  const isFull = part !== undefined && part.value.length >= part.maxLength;
  if (!hasAdvanced() || isPageBusy())
    await pollUntil(() => !isPageBusy() || hasAdvanced(), isFull ? FOCUS_ADVANCE_TIMEOUT_MS : KEY_TIMEOUT_MS);
  if (!hasAdvanced() && isFull && part.maxLength > 0) nextPart?.focus();
  const focused = target.parts.find((candidate) => candidate === getFocusedElement());
  if (focused && focused !== part) focused.select();
  target.currentPart = focused ?? target.currentPart;
  target.previousPartsText = joinParts(target.parts);
}

/** Waits until the field can take the next key. `isCleared` is true after the keys that delete its old text. */
export async function waitForField(isCleared: boolean): Promise<void> {
  if (typingTarget?.kind === 'split' && !isCleared) return advancePart(typingTarget);
  await waitForTasks(isCleared ? 0 : MIN_KEY_INTERVAL_MS, KEY_TIMEOUT_MS);
  // A number field can show 0 in place of no text.
  if (isCleared && typingTarget && /\d/.test(readText(typingTarget.field))) selectText(typingTarget.field);
}

/** Returns whether the editor handled the paste. Unlike typed text, pasted text is not indented or completed. */
export function pasteText(text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  const event = new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true });
  return typingTarget?.field === getFocusedElement() && !typingTarget.field.dispatchEvent(event);
}

const removeWhitespace = (text: string): string => text.replace(/[\s\p{Cf}]/gu, '');

/** An editor renders only the lines near its cursor, which is at the end, and can put line numbers among them. */
function isInEditor(text: string, renderedText: string): boolean {
  const lines = renderedText.split('\n').map(removeWhitespace);
  const [expected, lastLine] = [removeWhitespace(text), removeWhitespace(text.trimEnd().split('\n').at(-1) ?? '')];
  return lines.join('').includes(lastLine) && lines.every((line) => /^\d*$/.test(line) || expected.includes(line));
}

/** A terminal does not echo a password, and the text of one that draws on a canvas cannot be read. */
function isEchoed(text: string, { field, isSecret, initialValue }: TypingTarget): boolean {
  const value = getValue(field);
  if (isSecret || (value === '' && getCodeEditor(field)?.container.querySelector('canvas'))) return true;
  return text.trim() === '' || (value !== initialValue && removeWhitespace(value).includes(removeWhitespace(text)));
}

function isInParts(text: string, { parts, previousPartsText }: TypingTarget): boolean {
  const [expected, value] = [toAlphanumeric(text), joinParts(parts)];
  // A page can submit the code at its last character, and clear the inputs.
  return value === ''
    ? expected.slice(0, -1) === toAlphanumeric(previousPartsText)
    : isSameValue(text, value, '.') || (parts[0]?.value !== value && toAlphanumeric(value) === expected);
}

/** Returns whether a tag field has turned each item of `text` into a tag, but for the last, which is in `value`. */
function wasConvertedToTags(text: string, value: string, { field, kind, initialWidgetText }: TypingTarget): boolean {
  const converted = text.slice(0, text.length - value.length);
  const widgetText = getWidgetText(field);
  return (
    kind === 'key_listener' &&
    text.endsWith(value) &&
    /[,;\s]$/.test(converted) &&
    widgetText !== initialWidgetText &&
    converted.split(/[,;\s]+/).every((tag) => widgetText.includes(tag))
  );
}

function getDecimalSeparator(field: Element): string {
  try {
    return field.matches('[type=number]') ? '.' : (1.5).toLocaleString(getLocale()).charAt(1);
  } catch {
    // The page's `lang` is not a language tag.
    return '.';
  }
}

/** Returns whether the field contains all of `text`, allowing for formatting and autocompletion. */
export function hasTypedValue(handle: ControlHandle, text: string): boolean {
  if (typingTarget?.kind === 'split') return isInParts(text, typingTarget);
  const field = typingTarget?.field.isConnected ? typingTarget.field : findElement(handle);
  // A field that submits itself has accepted the value.
  if (!field || !typingTarget) return true;
  if (typingTarget.kind === 'terminal') return isEchoed(text, typingTarget);
  const value = readText(field);
  if (typingTarget.kind === 'code_editor') return isInEditor(text, value);
  if (value === text || isSameValue(text, value, getDecimalSeparator(field))) return true;
  const isCompleted = text !== '' && value.toLowerCase().startsWith(text.toLowerCase());
  return (
    (isCompleted && field.matches('[role=combobox],[aria-autocomplete]')) ||
    wasConvertedToTags(text, value, typingTarget)
  );
}

/** Whether the page has started a write since `prepareTyping`. */
let hasWritten = false;
signalTarget.addEventListener(Signal.requestStarted, () => (hasWritten = true));

/**
 * Disarms the guard, and returns whether the text must not be sent again: the field has it, or has sent a write and
 * cleared itself. A field that renders the text later has a moment to do so.
 */
export async function finishTyping(handle: ControlHandle, text: string): Promise<[GuardResult, boolean]> {
  const guardResult = disarmGuard();
  const hasValue = (): boolean => hasTypedValue(handle, text);
  const isEditor = typingTarget?.kind === 'code_editor' || typingTarget?.kind === 'terminal';
  if (!hasValue())
    await pollUntil(() => hasValue() || (!isEditor && !isPageBusy()), isEditor ? ECHO_TIMEOUT_MS : KEY_TIMEOUT_MS);
  const field = typingTarget?.field;
  return [guardResult, hasValue() || (!isEditor && hasWritten && field !== undefined && readText(field) === '')];
}

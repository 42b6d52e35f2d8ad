// Collects an action's context for the gate and the approval prompt. Rust sets its `url` to the tab's.
import { type ActionContext, type Field } from '../bindings';
import { findClosest, getFormElements, inclusiveAncestors, isSubtreeSmall } from '../dom';
import { isVolatile, queryAllCached } from '../mutations';
import { hashValues, sanitizeText, stripTimes, truncate } from '../strings';
import { getControlName } from './accessible-name';
import { getCodeEditor } from './code-editor';
import { findRow, getContainerLabel } from './context';
import {
  describeControl,
  getCheckedState,
  getFingerprint,
  getLinkUrl,
  getOwnerForm,
  getValue,
  isSubmitter,
} from './control';
import { getChangedFields } from './field-changes';
import {
  findContextContainer,
  findEnclosingDialog,
  findFields,
  findFrontDialog,
  getHeading,
  MAX_CONTAINER_DESCENDANTS,
} from './form-scope';
import { isAccountField, isPrivateField } from './private-fields';
import { getVisibleProxy } from './proxy-element';
import { describeOwnRow, describeSelectedRows } from './records';
import { acceptsText, getControlRole } from './roles';
import { isRowActionGroup } from './row-actions';
import { getPageTitle, getTextLines, getTextPreview } from './text';
import { isElementVisible } from './visibility';

const MAX_FIELD_COUNT = 60;
const MAX_NEARBY_TEXT_LENGTH = 1500;
const PAYMENT_FRAME_PATTERN = /payment|card|stripe|braintree|adyen|paypal|checkout/i;
const DIALOG_OPENER_SELECTOR = '[aria-haspopup=dialog],[data-toggle=modal],[data-bs-toggle=modal],[command=show-modal]';
const CONSOLE_PATTERN = /(^|[^a-z])(xterm|terminal|console|shell|repl|command[ _-]?(line|prompt))($|[^a-z])/i;
/** A wrapper named "app-shell" or "admin-console" is a layout. */
const CONSOLE_WRAPPER_PATTERN = /(^|[^a-z])(xterm|terminal|repl)($|[^a-z])|(^| )console( |$)/i;
const CODE_EDITOR_SELECTOR = '.cm-editor,.CodeMirror,.monaco-editor,.ace_editor';

/**
 * Returns the button that Enter in `field` activates: the form's default button (HTML, "Implicit submission"), or else
 * an adjacent button.
 */
function findDefaultButton(field: Element): Element | undefined {
  const form = getOwnerForm(field);
  const submitter = form && getFormElements(form).find(isSubmitter);
  if (submitter) return submitter;
  const getVisibleButtons = (parent: Element): Element[] =>
    [...parent.querySelectorAll('button,[role=button],[type=button]')].filter(isElementVisible);
  const container = findClosest(
    field,
    (ancestor) => !isSubtreeSmall(ancestor, 40) || getVisibleButtons(ancestor).length > 0,
  );
  return container && isSubtreeSmall(container, 40) ? getVisibleButtons(container).at(-1) : undefined;
}

/** Reads attributes, not properties, because a field named `action` or `method` shadows the form's property. */
function describeSubmission(
  form: HTMLFormElement | undefined,
  button: Element | undefined,
): Pick<ActionContext, 'submits' | 'destination'> {
  const getFormAttribute = (name: string): string | null | undefined =>
    button?.getAttribute(`form${name}`) ?? form?.getAttribute(name);
  const methodOverride = form?.querySelector<HTMLInputElement>('input[name=_method]')?.value;
  const method = (methodOverride ?? getFormAttribute('method') ?? (form ? 'get' : 'script')).toLowerCase();
  return {
    submits: { method, button: button ? getControlName(button) : '' },
    destination: form && URL.parse(getFormAttribute('action') ?? '', document.baseURI)?.href,
  };
}

function predictEffect(target: Element, key: string | undefined): Pick<ActionContext, 'submits' | 'destination'> {
  const isActivation = key === undefined || key === 'Enter' || key === ' ';
  const button = findClosest(target, isSubmitter);
  if (isActivation && button) return describeSubmission(getOwnerForm(button), button);
  if (key === 'Enter' && (acceptsText(target) || target.matches('input,select'))) {
    const defaultButton = findDefaultButton(target);
    return defaultButton || getOwnerForm(target) ? describeSubmission(getOwnerForm(target), defaultButton) : {};
  }
  const link = findClosest(target, 'a[href]');
  const method =
    link?.getAttribute('data-method') ??
    link?.getAttribute('data-turbo-method') ??
    ['delete', 'post', 'put', 'patch'].find((httpMethod) => target.hasAttribute(`hx-${httpMethod}`));
  return {
    destination: link && getLinkUrl(link)?.slice(0, 2000),
    submits: method ? { method: method.toLowerCase(), button: getControlName(target) } : undefined,
  };
}

function describeField(field: Element): Field {
  const checked = getCheckedState(field);
  const isPrivate = isPrivateField(field);
  const value = checked === undefined ? getValue(field) : checked ? 'checked' : 'unchecked';
  const suffix = isAccountField(field) && value.length >= 8 ? value.replace(/\s/g, '').slice(-4) : '';
  return {
    name: getControlName(field),
    value: isPrivate ? suffix : truncate(value),
    kind: field instanceof HTMLInputElement ? field.type : field.localName,
    private: isPrivate,
  };
}

/** Returns whether `field` is the input of a terminal or a console, by its labels or by the prompt before it. */
function isConsoleInput(field: Element): boolean {
  if (!acceptsText(field) || /search|filter/i.test(getControlName(field)) || field.matches('[type=password]'))
    return false;
  // A form's field can be named "Terminal" or "Shell" without being one.
  const isFormField =
    getOwnerForm(field)?.querySelectorAll('input:not([type=hidden]),select,textarea')[1] !== undefined;
  const wrappers = [...inclusiveAncestors(field).take(4)].filter((element) => !element.matches('html,body,main'));
  const labels = wrappers.map((element) => `${element.getAttribute('class')} ${element.id} ${element.ariaLabel}`);
  const prompt = field.previousElementSibling && getTextPreview(field.previousElementSibling);
  return (
    !isFormField &&
    (CONSOLE_PATTERN.test(`${getControlName(field)} ${labels[0]}`) ||
      CONSOLE_WRAPPER_PATTERN.test(labels.join(' ')) ||
      /(@\S+ ?[$#%]|>>>)$/.test(prompt ?? ''))
  );
}

function getDialogText(dialog: Element): string {
  const lines = getTextLines(dialog, { maxLength: 600, shouldSkip: isPrivateText });
  return truncate([...new Set([getContainerLabel(dialog), ...lines])].filter(Boolean).join('\n'));
}

const isPrivateText = (element: Element): boolean => acceptsText(element) && isPrivateField(element);

/** A key that no control takes goes to the document's listeners, which apply it to the dialog in front. */
function getDocumentKeyContext(): ActionContext {
  const dialog = findFrontDialog();
  const text = dialog && getDialogText(dialog);
  return {
    url: '',
    title: getPageTitle(),
    target: null,
    dialog: text,
    changed_fields: getChangedFields(dialog, false),
    digest: hashValues(location.href, stripTimes(text ?? '')),
  };
}

/** Returns whether a key that is pressed with the focus on `element` is left to the document. */
function isDocumentKey(element: Element): boolean {
  return (
    !acceptsText(element) &&
    (element.matches('html,body') || (!findClosest(element, getControlRole) && findFrontDialog() !== undefined))
  );
}

/** For a key press, `key` is its `KeyboardEvent.key` value. */
export function getActionContext(element: Element | null, key?: string): ActionContext {
  if (!element || (key !== undefined && isDocumentKey(element))) return getDocumentKeyContext();
  const target = findClosest(element, getControlRole) ?? element;
  const dialog = findEnclosingDialog(target);
  // The focus can stay on the button that opened a dialog.
  const frontDialog = dialog ?? (key !== undefined && !acceptsText(target) ? findFrontDialog() : undefined);
  const form = getOwnerForm(target);
  const container = dialog ?? findContextContainer(form ?? target);
  const row = findRow(target);
  const scope = form ?? dialog ?? (row?.matches('tr,li,article') ? row : container);
  const fields = findFields(scope);
  const visibleFields = fields
    .slice(0, 10 * MAX_FIELD_COUNT)
    .filter((field) => getVisibleProxy(field) && !(field.matches('[type=radio]') && !getCheckedState(field)))
    .slice(0, MAX_FIELD_COUNT);
  const effect = predictEffect(target, key);
  const isTimer = (descendant: Element): boolean =>
    isVolatile(descendant) && /^[\d\s:]*s?$/.test(descendant.textContent);
  const shouldSkip = (descendant: Element): boolean =>
    isTimer(descendant) || isPrivateText(descendant) || isRowActionGroup(descendant);
  // An order summary with the price is often outside the form, so read the container if it is small.
  const nearbyText = getTextLines(
    scope !== row && isSubtreeSmall(container, MAX_CONTAINER_DESCENDANTS) ? container : scope,
    { maxLength: 4 * MAX_NEARBY_TEXT_LENGTH, shouldSkip },
  ).join('\n');
  const values = fields.map((field) => [
    field instanceof HTMLInputElement ? field.value : getValue(field),
    getCheckedState(field),
  ]);
  const frameLabels = [...scope.querySelectorAll('iframe')].map((frame) => `${frame.src} ${frame.title} ${frame.name}`);
  return {
    url: '',
    title: getPageTitle(),
    target: describeControl(target),
    visible_text:
      acceptsText(target) || target.matches('select')
        ? ''
        : truncate(target instanceof HTMLElement ? sanitizeText(target.innerText) : getTextPreview(target)),
    ...effect,
    fields: visibleFields.map(describeField),
    nearby_text: truncate(nearbyText, MAX_NEARBY_TEXT_LENGTH),
    dialog: frontDialog && getDialogText(frontDialog),
    changed_fields: getChangedFields(target, key === undefined || key === ' ' || key.startsWith('Arrow')),
    heading: truncate(getHeading(form ?? target, dialog)),
    page_heading: truncate(queryAllCached('h1').filter(isElementVisible).slice(-1).map(getTextPreview).join()),
    row: describeOwnRow(target),
    selected_rows: target.matches('button,[type=submit],[type=button],[role=button],[role=menuitem]')
      ? describeSelectedRows()
      : [],
    opens_dialog: !dialog && target.matches(DIALOG_OPENER_SELECTOR),
    is_console: isConsoleInput(target) || getCodeEditor(target)?.isTerminal === true,
    is_code_editor: acceptsText(target) && Boolean(getCodeEditor(target) ?? findClosest(target, CODE_EDITOR_SELECTOR)),
    payment_fields:
      visibleFields.some(
        (field) =>
          acceptsText(field) && (isAccountField(field) || /\bcc-/.test(field.getAttribute('autocomplete') ?? '')),
      ) || frameLabels.some((frame) => PAYMENT_FRAME_PATTERN.test(frame)),
    digest: hashValues(getFingerprint(target), effect, values, stripTimes(nearbyText)),
  };
}

// Describes a field and its value for the gate.
import { type FieldChange } from '../bindings';
import { findClosest, getParentElement, inclusiveAncestors, isSubtreeSmall } from '../dom';
import { sanitizeText, splitIdentifier, truncate } from '../strings';
import { getControlName } from './accessible-name';
import { getGroupLabel } from './context';
import { getCheckedState, getValue } from './control';
import { ANY_FIELD_SELECTOR, precedingElements } from './form-scope';
import { isAccountField, isPrivateField } from './private-fields';
import { getTextPreview } from './text';

const PRIVATE_VALUE = '‹private›';
const MAX_LABEL_LENGTH = 80;
const GROUP_LABEL_SELECTOR =
  'h2,h3,h4,h5,h6,[role=heading],legend,label:not([for]),dt,th,[class*=title],[class*=heading],[class*=header]';
export const CUSTOM_SELECT_SELECTOR = '[role=combobox],[aria-haspopup=listbox]';

/** Returns the unredacted value, as `describeChange` takes it. */
export function readFieldValue(field: Element): string {
  const checked = getCheckedState(field);
  if (checked !== undefined) return checked ? 'checked' : 'unchecked';
  if (field.matches('input[type=hidden]')) return (field as HTMLInputElement).value;
  // One half of a dual list has no selection: its options are its value.
  if (field instanceof HTMLSelectElement && field.multiple && field.selectedIndex < 0)
    return `${field.length} options, none selected`;
  const value = getValue(field);
  if (value || field instanceof HTMLSelectElement || !field.matches(CUSTOM_SELECT_SELECTOR)) return value;
  // A custom select displays its selection next to an empty search input.
  const display = inclusiveAncestors(field)
    .take(4)
    .find((ancestor) => isSubtreeSmall(ancestor, 40) && getTextPreview(ancestor));
  return display ? getTextPreview(display) : '';
}

function getFieldKind(field: Element): string {
  if (getCheckedState(field) !== undefined) return field.matches('[type=radio],[role=radio]') ? 'radio' : 'checkbox';
  if (field.matches('[type=search],[role=searchbox]') || findClosest(field, 'search,[role=search]')) return 'search';
  if (field.matches(`select,${CUSTOM_SELECT_SELECTOR}`)) return 'select';
  if (field.matches('[autocomplete$=password]') && isPrivateField(field)) return 'password';
  return field instanceof HTMLInputElement ? field.type : 'textarea';
}

function getColumnHeader(field: Element): string {
  const cell = findClosest(field, 'td,[role=cell],[role=gridcell]');
  const row = cell && getParentElement(cell);
  const headerRow = row && findClosest(row, 'table,[role=table],[role=grid]')?.querySelector('tr,[role=row]');
  const header = cell && row && headerRow !== row && headerRow?.children[[...row.children].indexOf(cell)];
  return header && header.matches('th,[role=columnheader],thead *') ? getTextPreview(header) : '';
}

/** Returns the column header, or else the labels above `field` in `scope`. */
function getGroupText(field: Element, scope: Element): string {
  const isGroupLabel = (element: Element): boolean =>
    element.matches(GROUP_LABEL_SELECTOR) &&
    !element.matches('header,nav') &&
    isSubtreeSmall(element, 10) &&
    !element.querySelector(ANY_FIELD_SELECTOR) &&
    getTextPreview(element).length > 0;
  const label = precedingElements(field, scope).find(isGroupLabel);
  const pane = findClosest(field, '.tab-pane[id]');
  const labels = [label && getTextPreview(label), getGroupLabel(field), pane && splitIdentifier(pane.id).join(' ')];
  const shortLabels = labels.filter((text) => text && text.length <= MAX_LABEL_LENGTH);
  return getColumnHeader(field) || [...new Set(shortLabels)].join(', ');
}

export function describeChange(field: Element, scope: Element, oldValue: string, newValue: string): FieldChange {
  const isHidden = field.matches('input[type=hidden]');
  const formatValue = (value: string): string => {
    if (!value || !(isHidden || isPrivateField(field))) return truncate(value);
    return isAccountField(field) && value.length >= 8 ? `…${value.replace(/\s/g, '').slice(-4)}` : PRIVATE_VALUE;
  };
  const attributes = ['name', 'id', 'autocomplete'].map((name) => field.getAttribute(name) ?? '');
  // `user[admin]` and `id_name` start with the name of their form.
  const hints = attributes.map((text) => splitIdentifier(text.replace(/^\w+\[/, '')).join(' '));
  return {
    name: isHidden ? '' : getControlName(field),
    old_value: formatValue(oldValue),
    new_value: formatValue(newValue),
    kind: getFieldKind(field),
    group: isHidden ? '' : getGroupText(field, scope),
    hints: sanitizeText([...new Set(hints)].filter((hint) => hint !== 'off').join(' ')),
  };
}

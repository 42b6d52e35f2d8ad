// The text that an element contributes to the page's content, including field values and icons.
import { sanitizeText } from '../strings';
import { getOwnLabel } from './accessible-name';
import { getValue } from './control';
import { isSearchField } from './list-state';
import { isPrivateField } from './private-fields';
import { getVisibleProxy } from './proxy-element';
import { isEditingHost, isTextField } from './roles';
import { getTextLines } from './text';
import { getVisibility } from './visibility';

export const isPrivateEditor = (element: Element): boolean => isEditingHost(element) && isPrivateField(element);

/** Excludes private editors and struck-through prices. Other struck-through text, such as a completed task, is kept. */
export function isExcludedText(element: Element): boolean {
  return (
    isPrivateEditor(element) ||
    (/\d/.test(element.textContent) &&
      element.textContent.length < 20 &&
      getVisibility(element).style.textDecorationLine.includes('line-through'))
  );
}

/** Returns the value of a form field, or an empty string if it is private or a search field. */
export function getFieldText(field: Element): string {
  if (isPrivateField(field) || isSearchField(field)) return '';
  if (field instanceof HTMLInputElement && field.type === 'checkbox') return field.checked ? 'yes' : 'no';
  // An option without a value is a placeholder, such as "Choose…".
  const hasValue = field instanceof HTMLSelectElement ? field.value !== '' : isTextField(field);
  return hasValue ? sanitizeText(getValue(field)) : '';
}

/** Returns the text of a table cell: the value of its field, its own text, or the label of its icon. */
export function getCellText(cell: Element): string {
  // A progress bar draws its label twice.
  const text = [...new Set(getTextLines(cell, { shouldSkip: isExcludedText }))].join(' ');
  const field = [...cell.querySelectorAll('input:not([type=checkbox]),select,textarea')].find(getVisibleProxy);
  const value = field ? getFieldText(field) : '';
  if (text || value) return value || text;
  const icon = [...cell.querySelectorAll('input[type=checkbox],img[alt],[role=img],svg')].find(getVisibleProxy);
  if (!icon || icon.closest('a,button')) return '';
  if (!(icon instanceof HTMLInputElement)) return getOwnLabel(icon);
  const selectsRow = !icon.disabled && !cell.previousElementSibling && !icon.checked;
  return selectsRow ? '' : getFieldText(icon);
}

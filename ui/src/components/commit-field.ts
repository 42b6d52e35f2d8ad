/** Triggers the focused field's `change` event, which does not fire if the field is removed while focused. */
export function commitFocusedField() {
  const field = document.activeElement;
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  field.blur();
  field.focus();
}

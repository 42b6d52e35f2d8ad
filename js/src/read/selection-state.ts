// Detects a selection that a page shows without ARIA: by a class, a data attribute or a check mark.
import { findClosest, isSubtreeSmall } from '../dom';
import { isElementVisible } from './visibility';

/** Matches `active`, `is-checked`, `Mui-selected` and a CSS module's `Item_selected__x1`, but not `not-selected`. */
const SELECTED_CLASS_PATTERN =
  /(^|\s|(?<!(^|[\s_-])(not|non|un|in))[_-])(active|selected|current|checked|chosen)($|\s|__\w|_\w*\d)/;
const SELECTED_ATTRIBUTE_SELECTOR =
  '[data-selected=""],[data-selected=true],[data-checked=""],[data-checked=true],[data-state=checked],[data-state=active]';
const ICON_SELECTOR = 'svg,i,img,span[class*=icon],span[class*=check],span[class*=tick],span[aria-hidden]';
const CHECK_NAME_PATTERN = /(^|[^a-z])(check(mark)?|tick)([^a-z]|icon|$)/i;
const LIST_SELECTOR = '[role=listbox],[role=menu],[role=combobox]';

const hasSelectedMarker = (element: Element): boolean =>
  SELECTED_CLASS_PATTERN.test(element.getAttribute('class') ?? '') || element.matches(SELECTED_ATTRIBUTE_SELECTOR);

function isCheckMark(icon: Element): boolean {
  const names = ['class', 'data-icon', 'data-testid', 'src'].map((name) => icon.getAttribute(name));
  const identifier = `${names.join(' ')} ${icon.querySelector('use')?.getAttribute('href')}`;
  return CHECK_NAME_PATTERN.test(identifier) || /^\s*([✓✔]|check|done)\s*$/.test(icon.textContent);
}

/** `isElementVisible` rejects `aria-hidden`, which most icons have. */
const isDrawn = (icon: Element): boolean =>
  icon.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && icon.getBoundingClientRect().width > 0;

const getIcons = (item: Element): Element[] =>
  isSubtreeSmall(item, 20) ? [...item.querySelectorAll(ICON_SELECTOR)] : [];

/** A check mark is a state if a sibling hides its own or has no icon. Beside other icons it labels an action. */
function hasCheckMark(control: Element, item: Element): boolean {
  if (!control.firstElementChild || !getIcons(control).some((icon) => isCheckMark(icon) && isDrawn(icon))) return false;
  const siblings = [...(item.parentElement?.children ?? [])].filter(
    (sibling) => sibling !== item && sibling.localName === item.localName && isElementVisible(sibling),
  );
  const siblingIcons = siblings.slice(0, 30).map(getIcons);
  if (siblingIcons.flat().some((icon) => isCheckMark(icon) && !isDrawn(icon))) return true;
  const isListItem = item.localName === 'li' || findClosest(item, LIST_SELECTOR) !== undefined;
  const hasOnlyCheckMarks = siblingIcons.every((icons) => icons.length === 0 || icons.some(isCheckMark));
  return isListItem && siblings.length > 0 && hasOnlyCheckMarks;
}

/** The marker can be on `control` or on its parent `li`. */
export function isDrawnAsSelected(control: Element): boolean {
  if (control.matches('[aria-selected],[aria-checked],[type=checkbox],[type=radio]')) return false;
  const item = control.parentElement?.localName === 'li' ? control.parentElement : control;
  return hasSelectedMarker(control) || (item !== control && hasSelectedMarker(item)) || hasCheckMark(control, item);
}

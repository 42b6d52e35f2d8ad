// Accessible names (https://www.w3.org/TR/accname-1.2/), and fallback names for controls that have none.
import { getChildNodes, getParentElement, getReferencedElements, inclusiveAncestors } from '../dom';
import { memoizeByElement } from '../element-cache';
import { memoizeUntilMutation } from '../mutations';
import { sanitizeText, splitIdentifier, truncate } from '../strings';
import { getCodeEditor } from './code-editor';
import { getLabels, getVisibleProxy } from './proxy-element';
import { CONTROL_SELECTOR, FIELD_SELECTOR, getAriaRole, isField } from './roles';
import { NON_TEXT_TAGS, getTextLines, getTextPreview } from './text';
import { getHiddenTextReason } from './text-visibility';
import { getVisibility } from './visibility';

const NAME_FROM_AUTHOR_ROLES = new Set(['textbox', 'searchbox', 'combobox', 'listbox', 'slider', 'spinbutton']);
const DEFAULT_BUTTON_NAMES: Record<string, string> = { submit: 'Submit', reset: 'Reset' };
const STYLING_WORDS = new Set(
  (
    'fa fas far fab fal fw solid regular light icon icons ico glyphicon bi mdi material symbols outlined svg img image png jpg gif ' +
    'webp btn button link ui el ant css js sc sm md lg xl xs small large primary secondary default outline ghost inline block flex ' +
    'lucide feather octicon active html php index www com static assets images text items justify center rounded hover'
  ).split(' '),
);

interface NameContext {
  /** The control being named, whose own value is excluded from its label. */
  control: Element;
  /** Step 2A: hidden text is included if it is directly referenced. */
  includeHidden: boolean;
  includeIllegible: boolean;
}

export function getOwnLabel(element: Element): string {
  const svgTitle = element instanceof SVGElement ? element.querySelector(':scope > title')?.textContent : '';
  return (
    sanitizeText(element.getAttribute('aria-label')) ||
    sanitizeText(element.getAttribute('alt')) ||
    sanitizeText(svgTitle)
  );
}

/** Step 2F: name from content. Includes screen-reader-only text. */
function getNameFromContent(element: Element, context: NameContext): string {
  let text = '';
  for (const child of getChildNodes(element)) {
    if (text.length > 2000) break;
    if (child instanceof Text) {
      const isIncluded =
        context.includeIllegible ||
        !/\S/.test(child.data) ||
        getVisibility(element).hiddenReason ||
        !getHiddenTextReason(element);
      if (isIncluded) text += child.data;
    } else if (child instanceof Element && child !== context.control) {
      const { display, visibility } = getComputedStyle(child);
      // A concealed row action has the name that it has when it is shown.
      const isInvisible = visibility !== 'visible' && getComputedStyle(context.control).visibility === 'visible';
      const isHidden = display === 'none' || isInvisible || child.getAttribute('aria-hidden') === 'true';
      if (
        child.matches('script,style,template,noscript,[role=group],[role=menu],[role=listbox]') ||
        NON_TEXT_TAGS.has(child.localName)
      )
        continue;
      if (isHidden && !context.includeHidden) continue;
      const label = getOwnLabel(child);
      const part = label || getNameFromContent(child, context) || sanitizeText(child.getAttribute('title'));
      text +=
        (display === 'inline' || display === 'contents') && !label && child.localName !== 'br' ? part : ` ${part} `;
    }
  }
  return text;
}

function getTextAlternative(source: Element, control: Element): string {
  const includeHidden = source !== control && !source.checkVisibility({ visibilityProperty: true });
  const readContent = (includeIllegible: boolean): string =>
    sanitizeText(getNameFromContent(source, { control, includeHidden, includeIllegible }));
  // CSS image replacement hides a button's only text, so illegible text is the fallback if it is short.
  return readContent(false) || readContent(true).replace(/^.{60,}$/, '');
}

function getPseudoElementText(element: Element): string {
  const parts = ['::before', '::after'].map(
    (pseudo) => /^"(.*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1],
  );
  return sanitizeText(parts.join(''));
}

/** Steps 2B and 2D: returns the name from `aria-labelledby` or `aria-label`. */
export function getAriaName(element: Element): string {
  const sources = getReferencedElements(element, 'aria-labelledby');
  const labelText = sources.map((source) => getOwnLabel(source) || getTextAlternative(source, element)).join(' ');
  return sanitizeText(labelText) || sanitizeText(element.getAttribute('aria-label'));
}

function getAccessibleName(element: Element): string {
  const labelText =
    getAriaName(element) ||
    sanitizeText(
      getLabels(element)
        .map((label) => getOwnLabel(label) || getTextAlternative(label, element))
        .join(' '),
    );
  if (labelText) return labelText;
  if (element instanceof HTMLInputElement && ['button', 'submit', 'reset', 'image'].includes(element.type)) {
    return (
      sanitizeText(element.alt) ||
      sanitizeText(element.value) ||
      (DEFAULT_BUTTON_NAMES[element.type] ?? sanitizeText(element.title))
    );
  }
  const allowsNameFromContent =
    !isField(element) && !NAME_FROM_AUTHOR_ROLES.has(getAriaRole(element) ?? element.role ?? '');
  const content = allowsNameFromContent
    ? getOwnLabel(element) || getTextAlternative(element, element) || getPseudoElementText(element)
    : '';
  return content || sanitizeText(element.getAttribute('title')) || getPlaceholder(element);
}

export function getPlaceholder(element: Element): string {
  return sanitizeText(
    element.getAttribute('placeholder') ??
      element.getAttribute('aria-placeholder') ??
      element.getAttribute('data-placeholder'),
  );
}

/**
 * Returns the first sibling text in `direction`: empty if it is long or a field comes first, undefined if there is
 * none.
 */
function findSiblingText(start: Element, direction: 'previousSibling' | 'nextSibling'): string | undefined {
  for (
    let node = start[direction], siblingCount = 0;
    node && siblingCount < 8;
    node = node[direction], siblingCount++
  ) {
    if (
      node instanceof Element &&
      !getVisibility(node).hiddenReason &&
      (node.matches(FIELD_SELECTOR) || node.querySelector(FIELD_SELECTOR))
    )
      return '';
    const text =
      node instanceof Text
        ? sanitizeText(node.data)
        : node instanceof Element && !node.matches(CONTROL_SELECTOR)
          ? getTextPreview(node)
          : '';
    if (/[\p{L}\d]/u.test(text)) return text.length <= 100 ? text : '';
  }
  return undefined;
}

/** Returns the adjacent text that visually labels `field`. */
export function findNearbyLabel(field: Element): string {
  const isCheckable = field.matches('[type=checkbox],[type=radio],[role=checkbox],[role=radio],[role=switch]');
  for (
    let ancestor: Element | null = field, depth = 0;
    ancestor && ancestor !== document.body && depth < 4;
    ancestor = getParentElement(ancestor), depth++
  ) {
    const precedingText = findSiblingText(ancestor, 'previousSibling');
    // A floating label follows its field.
    const labelFollows =
      isCheckable || (precedingText === undefined && ancestor.nextElementSibling?.localName === 'label');
    const text = (labelFollows && findSiblingText(ancestor, 'nextSibling')) || precedingText;
    if (text !== undefined) return text;
  }
  return '';
}

const getIdentifierWords = (identifier: string): string[] =>
  splitIdentifier(identifier).filter((word) => !STYLING_WORDS.has(word));

const getLastPathSegment = (url: string | null): string =>
  /([\w-]+)(\.\w+)?\/?([?#].*)?$/.exec(url?.startsWith('data:') ? '' : (url ?? ''))?.[1] ?? '';

/** Infers a name from an icon's markup or a link's URL. */
function inferIconName(element: Element): string {
  const parts = [element, ...[...element.querySelectorAll('*')].slice(0, 6)];
  const iconClasses = parts.flatMap((part) =>
    [...part.classList].filter((name) => /^(fa|bi|mdi|lucide|octicon|feather|ti|ri|pi|bx)-|icon/i.test(name)),
  );
  const candidates = [
    parts.map((part) => part.getAttribute('data-icon') ?? part.getAttribute('data-tooltip') ?? '').join(' '),
    iconClasses.join(' '),
    parts
      .map((part) =>
        part.localName === 'use'
          ? (part.getAttribute('href') ?? part.getAttribute('xlink:href'))?.split('#').pop()
          : getLastPathSegment(part.getAttribute('src')),
      )
      .join(' '),
    getLastPathSegment(element.getAttribute('href')),
    element.getAttribute('name') ?? '',
    element.id,
    parts.map((part) => part.getAttribute('class') ?? '').join(' '),
  ];
  const words = candidates.map(getIdentifierWords).find((candidateWords) => candidateWords.length > 0) ?? [];
  return [...new Set(words)].slice(0, 4).join(' ');
}

/** A custom widget is inserted after the native field that it replaces, and the label often stays on that field. */
function getReplacedFieldLabel(widget: Element): string {
  const tagName = widget.getAttribute('role') === 'combobox' ? 'select' : getCodeEditor(widget) && 'textarea';
  if (!tagName) return '';
  const field = [...inclusiveAncestors(widget).take(4)]
    .map((ancestor) => ancestor.previousElementSibling)
    .find((sibling) => sibling?.localName === tagName);
  return field && !getVisibleProxy(field) ? getAccessibleName(field) || findNearbyLabel(field) : '';
}

/**
 * Names a scripted dropdown that has no accessible name. Its first line is its label if that is emphasized. Otherwise
 * it is probably its value, so an adjacent label takes precedence.
 */
function getDropdownName(dropdown: Element): string {
  const shouldSkip = (element: Element): boolean =>
    element.matches('[role=listbox],[role=menu],[role=option],[role=menuitem],ul');
  const [firstLine = ''] = getTextLines(dropdown, { maxLength: 100, shouldSkip });
  const emphasis = dropdown.querySelector('b,strong,label,legend,h2,h3,h4,h5,h6');
  const ownLabel = emphasis && firstLine.startsWith(getTextPreview(emphasis)) ? getTextPreview(emphasis) : '';
  const followsLabel = [dropdown, dropdown.parentElement].some((element) =>
    element?.previousElementSibling?.matches('label,legend,dt,th'),
  );
  return (!followsLabel && ownLabel) || findNearbyLabel(dropdown) || firstLine;
}

/** Returns whether the name of `element` can only be inferred from its markup. */
export const isUnlabelled = (element: Element): boolean =>
  !/\S/.test(element.textContent) && !getAccessibleName(element);

export const getControlName = memoizeByElement((element): string => {
  const name = getReplacedFieldLabel(element) || getAccessibleName(element);
  if (name) return truncate(name);
  const role = getAriaRole(element) ?? element.role ?? '';
  if (isField(element) || NAME_FROM_AUTHOR_ROLES.has(role) || /checkbox|radio|switch/.test(role)) {
    const label = role === 'combobox' && !isField(element) ? getDropdownName(element) : findNearbyLabel(element);
    return label || getIdentifierWords(element.getAttribute('name') ?? element.id).join(' ');
  }
  // An `aria-hidden` icon can still contain a word, as with a ligature font.
  const renderedText = element instanceof HTMLElement ? sanitizeText(element.innerText).replace(/^.{40,}$/, '') : '';
  return renderedText || inferIconName(element);
});

export const getHints = memoizeUntilMutation((element): string => {
  const attributes = ['id', 'name', 'autocomplete', 'title', 'rel'].map((name) => element.getAttribute(name) ?? '');
  const label = isField(element) && getLabels(element).length === 0 ? findNearbyLabel(element) : '';
  const identifiers = [label, ...attributes, element.getAttribute('class') ?? ''].filter((text) => text.length <= 200);
  return [...new Set(getIdentifierWords(identifiers.join(' ')))].slice(0, 8).join(' ');
});

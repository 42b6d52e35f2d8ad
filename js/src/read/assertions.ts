// Evaluates a task's assertions against visible content only.
import { type Assertion } from '../bindings';
import { getChildElements, getRoots, queryAll } from '../dom';
import { escapeRegExp, sanitizeText } from '../strings';
import { getCheckedState, getValue } from './control';
import { isPrivateField } from './private-fields';
import { getVisibleProxy } from './proxy-element';
import { getVisibleText } from './text';
import { getVisibility } from './visibility';

/**
 * An element with less text than this is read in full; otherwise only children that contain a searched word are read.
 */
const MAX_UNFILTERED_LENGTH = 5000;

function isTextOnPage(expected: string): boolean {
  const wordPatterns = expected.split(' ').map((pattern) => new RegExp(escapeRegExp(pattern), 'i'));
  const containsText = (element: Element, rawText: string): boolean => {
    if (getVisibility(element).hiddenReason) return false;
    const candidates =
      rawText.length < MAX_UNFILTERED_LENGTH
        ? []
        : [...getChildElements(element)]
            .map((child) => ({ child, text: child.textContent }))
            .filter(({ text }) => wordPatterns.every((pattern) => pattern.test(text)));
    if (candidates.some(({ child, text }) => containsText(child, text))) return true;
    // The text can also span several children.
    const text = getVisibleText(element, {
      shouldSkip: (descendant) =>
        rawText.length >= MAX_UNFILTERED_LENGTH &&
        descendant.parentNode === element &&
        !wordPatterns.some((pattern) => pattern.test(descendant.textContent)),
    });
    // `text-transform` can change the rendered case, which only `innerText` reflects.
    return (
      text.includes(expected) ||
      (text.toLowerCase().includes(expected.toLowerCase()) &&
        element instanceof HTMLElement &&
        sanitizeText(element.innerText).includes(expected))
    );
  };
  const allRoots = getRoots();
  const rawText = allRoots
    .map((root) => (root instanceof ShadowRoot ? root : root.documentElement).textContent)
    .join(' ');
  if (!/^rating /.test(expected) && !wordPatterns.every((pattern) => pattern.test(rawText))) return false;
  return containsText(document.documentElement, allRoots.length > 1 ? '' : rawText);
}

const queryVisible = (selector: string): Element[] => queryAll(selector).filter((element) => getVisibleProxy(element));

export function evaluateAssertion(assertion: Assertion): boolean {
  const { urlContains, textContains, selectorExists, selector, value, checked } = assertion;
  if (typeof urlContains === 'string')
    return [urlContains, encodeURI(urlContains)].some((part) => location.href.includes(part));
  if (typeof textContains === 'string') return isTextOnPage(sanitizeText(textContains));
  if (typeof selectorExists === 'string') return queryAll(selectorExists).some((element) => getVisibleProxy(element));
  if (typeof selector !== 'string') return document.readyState === 'complete';
  const [element] = queryVisible(selector);
  if (!element) return false;
  if (typeof checked === 'boolean') return getCheckedState(element) === checked;
  return (
    !isPrivateField(element) &&
    (getValue(element) === value || (element instanceof HTMLSelectElement && element.value === value))
  );
}

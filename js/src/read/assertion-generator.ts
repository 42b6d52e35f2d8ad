// Generates an assertion for an element that the user picks while writing a task.
import { type Assertion } from '../bindings';
import { queryAll } from '../dom';
import { evaluateAssertion } from './assertions';
import { getCheckedState, getValue } from './control';
import { acceptsText } from './roles';
import { getTextPreview } from './text';

const MAX_TEXT_LENGTH = 120;
const IDENTIFYING_ATTRIBUTES = ['data-testid', 'name', 'aria-label', 'placeholder'];

/** Uses an id or attribute if that is unique, and otherwise the element's index in its parent. */
function generateSelector(element: Element): string {
  const tag = CSS.escape(element.localName);
  const getAttributeSelector = (name: string): string[] => {
    const value = element.getAttribute(name);
    return value ? [`[${name}=${JSON.stringify(value.split('\n')[0])}]`] : [];
  };
  const uniqueSelector = [
    ...(element.id ? [`#${CSS.escape(element.id)}`] : []),
    ...IDENTIFYING_ATTRIBUTES.flatMap(getAttributeSelector).map((attribute) => tag + attribute),
    ...(element.matches('[type=radio],[type=checkbox]')
      ? [tag + ['name', 'value'].flatMap(getAttributeSelector).join('')]
      : []),
    tag,
  ].find((selector) => element.matches(selector) && queryAll(selector).length === 1);
  const parent = element.parentElement;
  if (uniqueSelector || !parent) return uniqueSelector ?? tag;
  return `${generateSelector(parent)} > ${tag}:nth-child(${[...parent.children].indexOf(element) + 1})`;
}

/** Returns the first passing assertion on: checked state, field value, visible text, existence. */
export function generateAssertion(element: Element): Assertion | undefined {
  const selector = generateSelector(element);
  const checked = getCheckedState(element);
  const text = getTextPreview(element);
  const candidates = [
    checked !== undefined && { selector, checked },
    (acceptsText(element) || element instanceof HTMLSelectElement) && { selector, value: getValue(element) },
    text !== '' && text.length <= MAX_TEXT_LENGTH && { textContains: text },
    { selectorExists: selector },
  ];
  return candidates.filter((candidate) => candidate !== false).find(evaluateAssertion);
}

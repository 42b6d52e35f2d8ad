// Code editors and terminals render their own text, and receive keys through a hidden input element.
import { getParentElement, inclusiveAncestors } from '../dom';
import { memoizeByElement } from '../element-cache';
import { sanitizeText } from '../strings';
import { getTextLines } from './text';
import { isElementVisible } from './visibility';

export interface CodeEditor {
  container: Element;
  isTerminal: boolean;
  /** Returns the rendered lines. */
  readLines: () => string[];
}

const MAX_CANDIDATE_COUNT = 30;
const TERMINAL_PATTERN = /(^|[^a-z])(xterm|terminal)($|[^a-z])/i;
/** Monaco and xterm.js mark their lines `aria-hidden`, so these are found by their classes. */
const LIBRARIES = [
  { input: '.native-edit-context,.inputarea', container: '.monaco-editor', line: '.view-line', isTerminal: false },
  { input: '.xterm-helper-textarea', container: '.xterm', line: '.xterm-rows>div', isTerminal: true },
];

function findLibraryEditor(field: Element): CodeEditor | undefined {
  const library = LIBRARIES.find(({ input }) => field.matches(input));
  const container = library && field.closest(library.container);
  if (!container || !isElementVisible(container)) return undefined;
  // Monaco reuses its line elements, so their DOM order is not their order on screen.
  const readLines = (): string[] =>
    [...container.querySelectorAll<HTMLElement>(library.line)]
      .sort((a, b) => a.offsetTop - b.offsetTop)
      .map((line) => sanitizeText(line.textContent))
      .filter(Boolean);
  return { container, isTerminal: library.isTerminal, readLines };
}

/** A honeypot field is also hidden, but has no visible element with a text cursor next to it. */
function findGenericEditor(field: Element): CodeEditor | undefined {
  if (field.localName !== 'textarea' || isElementVisible(field) || !field.checkVisibility()) return undefined;
  const container = inclusiveAncestors(getParentElement(field)).take(2).find(isElementVisible);
  if (!container || container === document.body || getComputedStyle(field).position !== 'absolute') return undefined;
  const isTerminal = TERMINAL_PATTERN.test(
    `${field.ariaLabel} ${container.ariaLabel} ${container.id} ${container.className}`,
  );
  const candidates = container.querySelectorAll('div').values().take(MAX_CANDIDATE_COUNT);
  const content = isTerminal
    ? container
    : candidates.find((candidate) => getComputedStyle(candidate).cursor === 'text' && isElementVisible(candidate));
  return content && { container, isTerminal, readLines: () => getTextLines(content) };
}

export const getCodeEditor = memoizeByElement((field): CodeEditor | undefined =>
  field.localName === 'textarea' || field.role === 'textbox'
    ? (findLibraryEditor(field) ?? findGenericEditor(field))
    : undefined,
);

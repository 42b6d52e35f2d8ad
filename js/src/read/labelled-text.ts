// Reports the text that may be a credential, with its labels, so that the redactor in Rust learns of a credential
// before it gets any text that contains it. Each node is examined when it is first seen and when it changes.
import { type LabelledText, KEY_STEM_PATTERN, PASSWORD_STEM_PATTERN } from '../bindings';
import {
  getChildElements,
  getFocusedElement,
  getRoots,
  inclusiveAncestors,
  invalidateRoots,
  isSubtreeSmall,
} from '../dom';
import { isPrivateField } from './private-fields';
import { isTextField } from './roles';
import { findTrailingLabel, findValueLabels } from './value-labels';

const STEM_PATTERN = new RegExp(`${KEY_STEM_PATTERN}|${PASSWORD_STEM_PATTERN}`, 'i');
const SHORT_VALUE_STEM_PATTERN = new RegExp(PASSWORD_STEM_PATTERN, 'i');
/** A long run of letters and digits, or four groups of four. */
const LONG_VALUE_PATTERN =
  /(?<![\w+/~-])(?:(?=[\w+/~-]*\d)(?=[\w+/~-]*[a-z])[\w+/~-]{10}|[\w+/]{16})|\b(?:[a-z\d]{4} ){3}[a-z\d]{4}\b/i;
/** Text with a digit or a symbol, one word, or the words of a seed phrase. */
const SHORT_VALUE_PATTERN = /[\d!@#$%^&*+=?~]|^\s*[\w-]{6,}\s*$|\b([a-z]{3,8}\s+){11}/;
/** The elements that can be a credential although no text names one. */
const CREDENTIAL_SELECTOR = '[id*=key i],[id*=token i],[id*=secret i],[id*=password i],[data-testid],code';
const KEY_BLOCK_PATTERN = /-{4,5} ?BEGIN[\w ]*(PRIVATE|SECRET|Static) KEY/i;
const RECORD_CLASS_PATTERN = /(^|[\s_-])(commit|sha|hash)($|[\s_-])/i;
const MAX_TEXT_LENGTH = 20_000;
/** The size of the part of a page in which a word such as "password" makes short values worth reporting. */
const MAX_SECTION_DESCENDANTS = 150;
/** A label can be added after its value, so a changed node is examined with an ancestor up to this size. */
const MAX_CONTEXT_DESCENDANTS = 40;
const MAX_PENDING_NODES = 5000;

type TextField = HTMLInputElement | HTMLTextAreaElement;

const observedRoots = new WeakSet<Node>();
const pendingNodes = new Set<Node>();
/** Each text field, and its value when it was last examined. */
const fieldValues = new Map<TextField, string>();
const shortValueSections = new WeakSet<Element>();
const unreceivedTexts: LabelledText[] = [];
let droppedTextCount = 0;
let hasShortValueSection = false;
/** Most documents name no credential, so none of their values needs its labels. */
let hasStem = false;

const observer = new MutationObserver(queueMutations);

function findSmallAncestor(node: Node, maxDescendants: number): Node {
  let ancestor = node;
  while (ancestor.parentNode && isSubtreeSmall(ancestor.parentNode, maxDescendants)) ancestor = ancestor.parentNode;
  return ancestor;
}

function queueMutations(records: MutationRecord[]): void {
  for (const { type, target, addedNodes } of records)
    for (const node of type === 'childList' ? addedNodes : [target]) pendingNodes.add(node);
  if (pendingNodes.size <= MAX_PENDING_NODES) return;
  pendingNodes.clear();
  getRoots().forEach((root) => pendingNodes.add(root));
}

export const stopObservingText = (): void => observer.disconnect();

/** Adds the non-blank text nodes of `root` to `nodes`. */
function collectTextNodes(root: Node, nodes: Set<Text>): void {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = root instanceof Text ? root : walker.nextNode(); node; node = walker.nextNode())
    if ((node as Text).length > 1) nodes.add(node as Text);
}

/** Adds the text nodes of `root` that need examining to `nodes`, and its text fields to `fieldValues`. */
function collectNodes(root: Node, nodes: Set<Text>): void {
  if (!(root instanceof Element || root instanceof Document || root instanceof ShadowRoot))
    return collectTextNodes(root, nodes);
  // Testing the joined text is much faster than visiting each node. Joining can hide the word boundaries of "PIN".
  const text = (root instanceof Document ? root.firstElementChild : root)?.textContent ?? '';
  if (hasStem || STEM_PATTERN.test(text) || text.includes('PIN')) collectTextNodes(root, nodes);
  else
    for (const element of [root, ...root.querySelectorAll(CREDENTIAL_SELECTOR)])
      if (element instanceof Element && element.childElementCount <= 1) collectTextNodes(element, nodes);
  for (const field of [root, ...root.querySelectorAll('input,textarea')])
    if (field instanceof Element && isTextField(field)) fieldValues.set(field, '');
}

const isPageText = (node: Text): boolean =>
  !/^(script|style|textarea|noscript)$/.test(node.parentElement?.localName ?? '');

/** Records whether `text`, which is in or labels `node`, names a credential. Returns whether it does. */
function recordStems(node: Node, text: string): boolean {
  if (!STEM_PATTERN.test(text) || (node instanceof Text && !isPageText(node))) return false;
  if (SHORT_VALUE_STEM_PATTERN.test(text)) {
    const section =
      node.parentElement?.closest('th')?.closest('table') ?? findSmallAncestor(node, MAX_SECTION_DESCENDANTS);
    if (section instanceof Element) shortValueSections.add(section);
    else if (section instanceof Document) shortValueSections.add(section.documentElement);
    else if (section instanceof ShadowRoot) shortValueSections.add(section.host);
    hasShortValueSection = true;
  }
  return (hasStem = true);
}

function isCandidate(element: Element, text: string): boolean {
  if (LONG_VALUE_PATTERN.test(text)) return true;
  return (
    hasShortValueSection &&
    SHORT_VALUE_PATTERN.test(text) &&
    inclusiveAncestors(element).some((it) => shortValueSections.has(it))
  );
}

function describeText(node: Node, element: Element, text: string, isSplit = false): LabelledText | undefined {
  const elements = [...inclusiveAncestors(element).take(2)];
  // A syntax highlighter gives every word the class `token`.
  const identifiers = elements
    .flatMap((it) => [
      ...['id', 'name', 'data-testid'].map((name) => it.getAttribute(name) ?? ''),
      ...[...it.classList].filter((name) => name !== 'token' && name !== 'key'),
    ])
    .concat(findTrailingLabel(element))
    .filter((identifier) => STEM_PATTERN.test(identifier));
  const labels = hasStem || !(node instanceof Text) ? findValueLabels(node) : [];
  if (identifiers.length === 0 && ![text, ...labels].some((it) => STEM_PATTERN.test(it))) return undefined;
  const trimmed = text.trim().slice(0, MAX_TEXT_LENGTH);
  const isRecordId =
    (element.closest('a')?.getAttribute('href')?.includes(trimmed) ?? false) ||
    elements.some((it) => RECORD_CLASS_PATTERN.test(it.getAttribute('class') ?? ''));
  return { text: trimmed, labels, identifiers, isRecordId, isSplit };
}

/** Describes the value that `first` and its siblings display in groups, one element for each. */
function describeSplitValue(first: Element): LabelledText | undefined {
  const container = first.parentElement;
  if (!container || first.previousElementSibling || !first.nextElementSibling?.nextElementSibling) return undefined;
  if (first.matches('td,th,option') || !isSubtreeSmall(container, 64)) return undefined;
  const groups = [...getChildElements(container)]
    .filter((child) => child.localName === first.localName)
    .map((child) => child.textContent.trim().replace(/^\d+\.\s*/, ''));
  if (!groups.every((group) => /^[a-z\d]{1,8}$/i.test(group))) return undefined;
  const text = groups.join(groups.every((group) => group.length === 1) ? '' : ' ');
  return text.length >= 16 ? describeText(container, container, text, true) : undefined;
}

/** Describes the key block that starts in `node`, whose lines can be separate elements. */
function describeKeyBlock(node: Text): LabelledText | undefined {
  const block = inclusiveAncestors(node.parentElement)
    .take(5)
    .find((ancestor) => /-{4} ?END/.test(ancestor.textContent));
  if (!block) return undefined;
  const lines = new Set<Text>();
  collectTextNodes(block, lines);
  const text = [...lines].map((line) => line.data).join('\n');
  return {
    text: text.slice(text.search(KEY_BLOCK_PATTERN)).slice(0, MAX_TEXT_LENGTH),
    labels: [],
    identifiers: [],
    isRecordId: false,
    isSplit: false,
  };
}

function* describeTextNode(node: Text): Generator<LabelledText | undefined, undefined> {
  const { parentElement: parent, data } = node;
  if (!parent) return;
  if (hasStem && KEY_BLOCK_PATTERN.test(data) && isPageText(node)) yield describeKeyBlock(node);
  // `wbr` lets a long value wrap.
  if (node.nextSibling?.nodeName === 'WBR' && !node.previousSibling)
    yield describeText(parent, parent, parent.textContent);
  if (isCandidate(parent, data) && isPageText(node)) yield describeText(node, parent, data);
  if (hasStem && data.length <= 12) yield describeSplitValue(parent);
}

function* describeChangedFields(): Generator<LabelledText | undefined, undefined> {
  for (const [field, previousValue] of fieldValues) {
    if (!field.isConnected) fieldValues.delete(field);
    const { value } = field;
    const isEditable = !field.readOnly && !field.disabled;
    // A value that is still being typed is incomplete.
    if (value === previousValue || (isEditable && value !== field.defaultValue && field === getFocusedElement()))
      continue;
    fieldValues.set(field, value);
    if (field.type !== 'password' && isCandidate(field, value) && !(isEditable && isPrivateField(field)))
      yield describeText(field, field, value);
  }
}

/** Queues the candidates that have appeared or changed since the previous call. */
export function collectLabelledTexts(): void {
  if (document.readyState === 'loading') invalidateRoots();
  for (const root of getRoots()) {
    if (observedRoots.has(root)) continue;
    observedRoots.add(root);
    observer.observe(root, { subtree: true, childList: true, characterData: true });
    pendingNodes.add(root);
  }
  queueMutations(observer.takeRecords());
  const nodes = new Set<Text>();
  for (const root of pendingNodes) if (root.isConnected) collectNodes(root, nodes);
  const labelNodes = [...nodes].filter((node) => recordStems(node, node.data));
  for (const root of new Set(labelNodes.map((node) => findSmallAncestor(node, MAX_CONTEXT_DESCENDANTS))))
    collectNodes(root, nodes);
  pendingNodes.clear();
  const texts: (LabelledText | undefined)[] = [...describeChangedFields()];
  for (const node of nodes) if (hasStem || LONG_VALUE_PATTERN.test(node.data)) texts.push(...describeTextNode(node));
  for (const text of texts) if (text) unreceivedTexts.push(text);
}

/**
 * Returns the texts after the first `receivedCount`, and the count that includes them. They are sent until they are
 * acknowledged, because Rust can drop a reply, or handle a later one first.
 */
export function getUnreceivedTexts(receivedCount: number): [LabelledText[], number] {
  droppedTextCount += unreceivedTexts.splice(0, receivedCount - droppedTextCount).length;
  return [unreceivedTexts, droppedTextCount + unreceivedTexts.length];
}

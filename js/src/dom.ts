// Traversal of the flat tree, through shadow roots and slots (https://drafts.csswg.org/css-scoping/#flat-tree).
import { Signal, signalTarget } from './signals';

const closedRoots = new WeakMap<Element, ShadowRoot>();
let cachedRoots: (Document | ShadowRoot)[] | undefined;
let probe: EventTarget | null = null;

signalTarget.addEventListener(Signal.shadowAttached, (event) => {
  invalidateRoots();
  probe = event instanceof FocusEvent ? event.relatedTarget : null;
});
signalTarget.addEventListener(Signal.probeInserted, () => {
  if (probe instanceof Node) registerShadowRoot(probe.getRootNode());
});

export function registerShadowRoot(root: Node): void {
  if (root instanceof ShadowRoot) closedRoots.set(root.host, root);
  invalidateRoots();
}

export function invalidateRoots(): void {
  cachedRoots = undefined;
}

export function getShadowRoot(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

/** Returns the document and every shadow root in it. */
export function getRoots(): (Document | ShadowRoot)[] {
  if (cachedRoots) return cachedRoots;
  const roots: (Document | ShadowRoot)[] = [document];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    while (walker.nextNode()) {
      const shadowRoot = getShadowRoot(walker.currentNode as Element);
      if (shadowRoot) roots.push(shadowRoot);
    }
  }
  return (cachedRoots = roots);
}

export function queryAll<T extends Element = Element>(selector: string): T[] {
  return getRoots().flatMap((root) => [...root.querySelectorAll<T>(selector)]);
}

export function getChildNodes(element: Element): Iterable<Node> {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  const children: Node[] = [];
  for (let child = (getShadowRoot(element) ?? element).firstChild; child; child = child.nextSibling)
    children.push(child);
  return children;
}

export function getParentElement(node: Node): Element | null {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const shadowRoot = getShadowRoot(parent);
  if (!shadowRoot) return parent;
  // `assignedSlot` is null when the root is closed.
  const slot = (node as Element | Text).assignedSlot;
  return (
    slot ??
    [...shadowRoot.querySelectorAll('slot')].find((candidate) => candidate.assignedNodes().includes(node)) ??
    parent
  );
}

/** Yields `element`, then each of its flat-tree ancestors. */
export function* inclusiveAncestors(element: Element | null): Generator<Element, undefined> {
  for (let ancestor = element; ancestor; ancestor = getParentElement(ancestor)) yield ancestor;
}

export function findClosest(
  element: Element | null,
  matcher: string | ((element: Element) => unknown),
): Element | undefined {
  for (let ancestor = element; ancestor; ancestor = getParentElement(ancestor))
    if (typeof matcher === 'string' ? ancestor.matches(matcher) : matcher(ancestor)) return ancestor;
  return undefined;
}

export function containsElement(container: Element, element: Element | null): boolean {
  return findClosest(element, (ancestor) => ancestor === container) !== undefined;
}

/** Applies `query` to the document, then to the shadow root of each result, and returns the innermost result. */
function findDeepest(query: (root: Document | ShadowRoot) => Element | null): Element | null {
  let element = query(document);
  for (;;) {
    const shadowRoot = element && getShadowRoot(element);
    const innerElement = shadowRoot && query(shadowRoot);
    if (!innerElement || innerElement === element || innerElement.getRootNode() !== shadowRoot) return element;
    element = innerElement;
  }
}

export const getElementAtPoint = (x: number, y: number): Element | null =>
  findDeepest((root) => root.elementFromPoint(x, y));

export const getFocusedElement = (): Element | null => findDeepest((root) => root.activeElement);

export function getReferencedElements(element: Element, attribute: string): Element[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const ids = element.getAttribute(attribute)?.trim().split(/\s+/) ?? [];
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}

/** Returns whether `root` has at most `maxDescendants` descendant elements, in O(`maxDescendants`). */
export function isSubtreeSmall(root: Node, maxDescendants: number): boolean {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let count = 0; count <= maxDescendants; count++) if (!walker.nextNode()) return true;
  return false;
}

export function hasSimilarSibling(element: Element): boolean {
  const isSimilar = (other: Element | null): boolean =>
    other?.localName === element.localName && other.classList[0] === element.classList[0];
  return isSimilar(element.previousElementSibling) || isSimilar(element.nextElementSibling);
}

/** Avoids DOM clobbering: a field named `children` shadows that property of its form. */
export const getChildElements = (parent: ParentNode): HTMLCollection =>
  parent instanceof HTMLFormElement ? Reflect.get(Element.prototype, 'children', parent) : parent.children;

/** Avoids DOM clobbering by a field named `elements`. */
export const getFormElements = (form: HTMLFormElement): Element[] => [
  ...Reflect.get(HTMLFormElement.prototype, 'elements', form),
];

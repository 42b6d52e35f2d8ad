// Collects what has changed in the document since the previous sample.
import { getRoots, invalidateRoots, isSubtreeSmall, queryAll } from '../dom';
import { Signal, signalTarget } from '../signals';
import { FRAME_SELECTOR } from './frame-bounds';
import { readCanvas, recordValidationMessage } from './painted-text';
import { ScrollMonitor } from './sweep';

/** These can change styles or layout without a mutation. */
const RESTYLE_EVENTS = [
  'pointerover',
  'pointerdown',
  'pointerup',
  'focusin',
  'focusout',
  'change',
  'toggle',
  'load',
  'error',
];
/** With more changed nodes than this, the whole document is read again. */
const MAX_CHANGED_NODE_COUNT = 1000;

/** A change to the inline style of a larger subtree counts as a restyle of the document. */
const MAX_RESTYLED_DESCENDANTS = 200;

export interface Changes {
  isRestyled: boolean;
  /** Nodes with new text. */
  textNodes: Set<Node>;
  /** Fields and canvases with a new value. */
  valueElements: Set<Element>;
  /** Subtrees whose styles can differ. */
  subtrees: Set<ParentNode>;
  /** Elements whose inline style has changed. */
  styledElements: Set<Element>;
}

const createChanges = (): Changes => ({
  isRestyled: false,
  textNodes: new Set(),
  valueElements: new Set(),
  subtrees: new Set(),
  styledElements: new Set(),
});

function readValue(element: Element): unknown {
  if (element instanceof HTMLCanvasElement) return Object.values(readCanvas(element)).join();
  if (element instanceof HTMLSelectElement) return `${element.selectedIndex} ${element.matches(':focus-within')}`;
  const { value, checked } = element as HTMLInputElement;
  return checked ? `checked ${value}` : value;
}

export class ChangeMonitor {
  readonly scrollMonitor = new ScrollMonitor();
  /** Markup with a closed declarative shadow root may have been parsed, which only CDP can find. */
  mayHaveNewClosedRoots = true;
  private changes = createChanges();
  private observedRoots = new WeakSet<Node>();
  private readonly values = new WeakMap<Element, unknown>();
  private queryResults: { valueElements: Element[]; frameOwners: Element[] } | undefined;
  private readonly abortController = new AbortController();
  private readonly observer = new MutationObserver((records) => this.handleMutations(records));

  constructor() {
    const { signal } = this.abortController;
    invalidateRoots();
    addEventListener('resize', () => this.rereadDocument(), { signal });
    addEventListener('hashchange', this.handleRestyleEvent, { signal });
    signalTarget.addEventListener(Signal.styleSheetChanged, this.handleRestyleEvent, { signal });
    signalTarget.addEventListener(Signal.closedRootParsed, () => (this.mayHaveNewClosedRoots = true), { signal });
  }

  private handleMutations(records: MutationRecord[]): void {
    const { changes } = this;
    for (const { type, target, addedNodes, removedNodes, attributeName, previousSibling, nextSibling } of records) {
      changes.isRestyled ||= attributeName !== 'style' || !isSubtreeSmall(target, MAX_RESTYLED_DESCENDANTS);
      if (target instanceof Element && type === 'attributes') {
        (attributeName === 'style' ? changes.styledElements : changes.subtrees).add(target);
        continue;
      }
      // A removal joins the text on its two sides.
      if (type === 'characterData' || removedNodes.length > 0)
        changes.textNodes.add(previousSibling ?? nextSibling ?? target);
      for (const node of addedNodes) {
        changes.textNodes.add(node);
        if (!(node instanceof Element)) continue;
        changes.subtrees.add(node.matches('style,link') ? document : node);
        this.queryResults = undefined;
        invalidateRoots();
      }
    }
    if (changes.textNodes.size + changes.subtrees.size > MAX_CHANGED_NODE_COUNT) this.rereadDocument();
  }

  private readonly handleRestyleEvent = ({ type, target }: Event): void => {
    this.changes.isRestyled = true;
    if (type === 'invalid' && target instanceof Element) recordValidationMessage(target);
    if (type === 'load' && target instanceof HTMLLinkElement) this.changes.subtrees.add(document);
    if (type === 'toggle' && target instanceof Element) this.changes.subtrees.add(target);
  };

  /** Makes the next `takeChanges` report every root as new. */
  rereadDocument(): void {
    this.observedRoots = new WeakSet();
    this.changes = createChanges();
  }

  /** Adding a listener or an observer again has no effect, and `document.open()` removes the listeners. */
  private observeRoot(root: Document | ShadowRoot): void {
    const { signal } = this.abortController;
    this.observedRoots.add(root);
    this.observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
    for (const type of [...RESTYLE_EVENTS, 'invalid'])
      root.addEventListener(type, this.handleRestyleEvent, { capture: true, passive: true, signal });
    this.scrollMonitor.listen(root, signal);
    this.changes.textNodes.add(root);
    this.changes.subtrees.add(root);
    [this.changes.isRestyled, this.queryResults] = [true, undefined];
  }

  private getQueryResults(): NonNullable<ChangeMonitor['queryResults']> {
    return (this.queryResults ??= {
      valueElements: queryAll('input:not([type=hidden]),textarea,select,canvas'),
      frameOwners: queryAll(FRAME_SELECTOR),
    });
  }

  getFrameOwners(): Element[] {
    return this.getQueryResults().frameOwners;
  }

  takeChanges(): Changes {
    this.handleMutations(this.observer.takeRecords());
    for (const root of getRoots()) if (!this.observedRoots.has(root)) this.observeRoot(root);
    const { changes } = this;
    this.changes = createChanges();
    // Assigning `value` or drawing on a canvas creates no mutation record.
    for (const element of this.getQueryResults().valueElements) {
      const value = readValue(element);
      if (this.values.get(element) === value) continue;
      this.values.set(element, value);
      changes.valueElements.add(element);
      changes.isRestyled = true;
    }
    return changes;
  }

  stop(): void {
    this.observer.disconnect();
    this.abortController.abort();
  }
}

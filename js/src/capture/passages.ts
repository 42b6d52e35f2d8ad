// Queues the page's text for the redactor in Rust, which alone has the patterns of private text.
import { type Passage } from '../bindings';
import { isSubtreeSmall } from '../dom';
import { type PaintedText, getPaintedTexts } from './painted-text';

const INLINE_TAG_PATTERN =
  /^(a|abbr|b|bdi|cite|code|em|font|i|kbd|label|mark|q|s|samp|slot|small|span|strong|sub|sup|time|tspan|u|var|wbr)$/;
const MAX_CONTEXT_DESCENDANTS = 60;
const CONTEXT_SIBLING_COUNT = 4;

export function getBlockAncestor(node: Node): Node {
  let block = node;
  while (
    block.parentNode &&
    (block instanceof Text || (block instanceof Element && INLINE_TAG_PATTERN.test(block.localName)))
  )
    block = block.parentNode;
  return block;
}

/** A private value can span siblings, so this returns `node` with its surroundings, as far as those are small. */
function getContextNodes(node: Node): Node[] {
  const isSmall = (root: Node | null): root is Node => root !== null && isSubtreeSmall(root, MAX_CONTEXT_DESCENDANTS);
  const block = getBlockAncestor(node);
  const root = [block.parentNode, block].find(isSmall) ?? node;
  const nodes = [root];
  for (let count = 0; count < CONTEXT_SIBLING_COUNT; count++) {
    const [previous, next] = [nodes[0]?.previousSibling ?? null, nodes.at(-1)?.nextSibling ?? null];
    if (isSmall(previous)) nodes.unshift(previous);
    if (isSmall(next)) nodes.push(next);
  }
  return nodes;
}

function collectTexts(root: Node, texts: PaintedText[]): void {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  for (let node: Node | null = root; node; node = walker.nextNode()) {
    const isText = node instanceof Text && !/^(script|style|textarea)$/.test(node.parentElement?.localName ?? '');
    if (isText || node instanceof Element) texts.push(...getPaintedTexts(node as Text | Element));
  }
}

/** A hidden inline element separates text in the DOM that is adjacent on the screen. */
function isHiddenInline({ node }: PaintedText): boolean {
  const element = node.parentElement;
  if (!element || !INLINE_TAG_PATTERN.test(element.localName)) return false;
  return !element.checkVisibility() && element.parentElement?.checkVisibility() === true;
}

export class PassageQueue {
  private pendingPassages: { pieces: string[]; texts: PaintedText[] }[] = [];
  private sentPassages = this.pendingPassages;

  get length(): number {
    return this.pendingPassages.length;
  }

  /** Queues the text in each of `changedNodes`, with its context. */
  queueNodes(changedNodes: Iterable<Node>): void {
    const roots = new Set([...changedNodes].filter((node) => node.isConnected).flatMap(getContextNodes));
    const isQueued = (node: Node | null): boolean => node !== null && (roots.has(node) || isQueued(node.parentNode));
    const texts: PaintedText[] = [];
    for (const root of roots) if (!isQueued(root.parentNode)) collectTexts(root, texts);
    this.queueTexts(texts);
    const displayedTexts = texts.filter((painted) => !isHiddenInline(painted));
    if (displayedTexts.length < texts.length) this.queueTexts(displayedTexts);
  }

  private queueTexts(allTexts: PaintedText[]): void {
    const texts: PaintedText[] = [];
    const pieces: string[] = [];
    let lastBlock: Node | undefined;
    for (const painted of allTexts) {
      const block = getBlockAncestor(painted.node);
      if (block !== lastBlock && !/\S/.test(painted.text)) continue;
      texts.push(painted);
      pieces.push((block === lastBlock ? ' ' : '\n') + painted.text);
      lastBlock = block;
    }
    if (texts.length > 0) this.pendingPassages.push({ pieces, texts });
  }

  takePassages(): Passage[] {
    [this.sentPassages, this.pendingPassages] = [this.pendingPassages, []];
    return this.sentPassages.map(({ pieces }, id) => ({ id, pieces }));
  }

  /** Returns the text of each piece. `passageId` must come from the last `takePassages` call. */
  getPassageTexts(passageId: number): PaintedText[] {
    return this.sentPassages[passageId]?.texts ?? [];
  }
}

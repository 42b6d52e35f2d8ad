// Takes a snapshot in one traversal of the document: its controls and the lines of its view.
import { type Control, type Snapshot, type SnapshotFrame } from '../bindings';
import {
  getChildElements,
  getChildNodes,
  getElementAtPoint,
  getFocusedElement,
  getParentElement,
  getShadowRoot,
  inclusiveAncestors,
} from '../dom';
import { memoizeByElement } from '../element-cache';
import { boxesOverlap, getScrollRange, hasArea, toRect } from '../geometry';
import { getRecentlyMutatedElements, isVolatile, queryAllCached } from '../mutations';
import { normalizeText, sanitizeText, truncate } from '../strings';
import {
  LONG_LIST_THRESHOLD,
  buildGoalPattern,
  findChildIndex,
  findChildrenMatchingGoal,
  getVisibleIndexRange,
} from './child-selection';
import { isUnlabelled } from './accessible-name';
import { DIALOG_SELECTOR, HEADING_SELECTOR, getContainerLabel, getOpenModal } from './context';
import { describeControl } from './control';
import { getFrameId, getFramePosition, isFrame } from './frames';
import { markOccluded } from './occlusion';
import { countOpaqueHosts, queueIfOpaqueHost } from './opaque-hosts';
import { COMBOBOX_INPUT_SELECTOR, getVisibleProxy } from './proxy-element';
import { CONTROL_SELECTOR, FIELD_SELECTOR, getControlRole, isField } from './roles';
import { findConcealment } from './row-actions';
import { findMainScrollContainer } from './scrolling';
import { getRowParts } from './split-rows';
import { NON_TEXT_TAGS, getLocale, getPageTitle, getStarRating, getTextPreview } from './text';
import { isOwnTextVisible } from './text-visibility';
import { ViewBuilder } from './view-builder';
import { type Visibility, getVisibility, getVisibleBox, isElementVisible, isInViewport, isInline } from './visibility';

/** Maximum counts of off-screen elements to read: above the viewport, below it, and matching the goal. */
const OFF_SCREEN_BUDGETS = { above: 80, below: 250, goal: 1000 };
const MAX_ELEMENT_COUNT = 20_000;
/** Scripts can nest elements deeply enough to overflow the stack, so deeper ones are read without recursion. */
const MAX_DEPTH = 200;
const MAX_CONTROL_COUNT = 2000;
/** Limits clickables with the same name and context, which would displace other controls. */
const MAX_DUPLICATE_COUNT = 40;
/** More unlabelled clickables than this in one block are a chart, such as a heat map. */
const MAX_UNLABELLED_CELL_COUNT = 30;
const LIST_EDGE_COUNT = 2;
const OVERLAY_SELECTOR = 'dialog[open],[role=dialog],[role=alertdialog],[role=alert]';
const ALERT_CLASS_PATTERN = /(^|[\s_-])(error|errors|errorlist|errornote|invalid-feedback|alert-danger)($|[\s_-])/i;

let lastScrollContainers: Element[] = [];

export const getLastScrollContainers = (): Element[] => lastScrollContainers.filter((element) => element.isConnected);

/** Returns the elements that can be in the viewport although their ancestors are not, and those ancestors. */
function findRequiredElements(): Set<Element> {
  // Probe the top and bottom edges, because a fixed bar can be a descendant of the footer.
  const probes = [0.03, 0.5, 0.97].map((yFraction) =>
    getElementAtPoint(innerWidth * (yFraction > 0.9 ? 0.9 : 0.5), innerHeight * yFraction),
  );
  const mutated = getRecentlyMutatedElements().filter((element) => isInViewport(element) && isElementVisible(element));
  const leaves = [...queryAllCached(OVERLAY_SELECTOR), ...probes, ...mutated, getFocusedElement()];
  return new Set(leaves.flatMap((element) => [...inclusiveAncestors(element)]));
}

/** Counts the elements without text among the children of `parent`, if it has at least five of them. */
const countBlankChildren = memoizeByElement((parent) => {
  const children = parent.childElementCount < 5 ? [] : [...getChildElements(parent)];
  const { length } = children.filter((child) => !/\S/.test(child.textContent));
  return length < 5 ? 0 : length;
});

const countBlankGrandchildren = memoizeByElement((grandparent) =>
  [...getChildElements(grandparent)].reduce(
    (sum, parent) => sum + (/\S/.test(parent.textContent) ? 0 : countBlankChildren(parent)),
    0,
  ),
);

/** A chart's cells differ only in class names, which tell a decider nothing. */
function isChartCell(element: Element): boolean {
  const parent = element.parentElement;
  if (!parent?.parentElement || countBlankChildren(parent) === 0) return false;
  const cellCount = Math.max(countBlankChildren(parent), countBlankGrandchildren(parent.parentElement));
  return cellCount > MAX_UNLABELLED_CELL_COUNT && isUnlabelled(element);
}

class SnapshotWalker {
  readonly view = new ViewBuilder();
  readonly controls = new Map<Element, Control>();
  readonly alerts = new Set<string>();
  readonly frames: SnapshotFrame[] = [];
  readonly layers: Element[] = [];
  readonly scrollContainers: Element[] = [];
  private readonly budgets = { ...OFF_SCREEN_BUDGETS };
  private readonly duplicateCounts = new Map<string, number>();
  private readonly visitedRowParts = new Set<Element>();
  private requiredElements: Set<Element> | undefined;
  private visitedCount = 0;
  private depth = 0;
  private heading = '';
  /** Positive inside a control or its label, whose text is already in the control's name. */
  private labelDepth = 0;
  private goalMatchDepth = 0;

  constructor(
    private readonly goal: string,
    private readonly goalPattern: RegExp | undefined,
  ) {}

  visit(element: Element): void {
    const role = getControlRole(element);
    const visibility = getVisibility(element);
    const isControl =
      role !== undefined && getVisibleProxy(element) !== undefined && this.controls.size < MAX_CONTROL_COUNT;
    if (visibility.hiddenReason && !isControl) {
      if (element.firstElementChild && findConcealment(element)) {
        for (const child of getChildElements(element)) this.visit(child);
        return;
      }
      const field = element.firstElementChild;
      return field?.matches(COMBOBOX_INPUT_SELECTOR) && getVisibleProxy(field) ? this.addControl(field) : undefined;
    }
    const inViewport = isInViewport(element);
    this.consumeBudget(visibility, inViewport);
    // Fast path: most elements are an inline element with no attributes and one text node.
    const firstChild =
      !isControl && visibility.display === 'inline' && !element.hasAttributes() && !element.localName.includes('-')
        ? element.firstChild
        : null;
    if (
      firstChild instanceof Text &&
      !firstChild.nextSibling &&
      !NON_TEXT_TAGS.has(element.localName) &&
      !element.matches('label,output,slot')
    )
      return this.addText(firstChild, element);
    const isCell =
      visibility.display === 'table-cell' ||
      /^(cell|gridcell|columnheader|rowheader)$/.test(element.getAttribute('role') ?? '');
    const isBlock = !visibility.hiddenReason && !isInline(element);
    if (isCell && this.view.inRow && element.previousElementSibling) this.view.addText(' | ', false);
    else if (isBlock) this.view.endLine();
    if (visibility.position !== 'static' && visibility.position !== 'relative' && inViewport) this.layers.push(element);
    if (isControl) this.addControl(element);
    if (isFrame(element)) this.addFrame(element, inViewport);
    else if (!visibility.hiddenReason && !NON_TEXT_TAGS.has(element.localName) && !(isControl && isField(element)))
      this.visitContent(element, visibility, isControl);
    if (isBlock) this.view.endLine();
  }

  private consumeBudget(visibility: Visibility, inViewport: boolean): void {
    this.visitedCount++;
    if (inViewport || !hasArea(visibility.box)) return;
    this.budgets[this.getBudgetKey(visibility)]--;
  }

  private getBudgetKey({ box, ownClip }: Visibility): keyof typeof OFF_SCREEN_BUDGETS {
    if (this.goalMatchDepth > 0) return 'goal';
    return box.bottom <= ownClip.visible.top ? 'above' : 'below';
  }

  private addControl(element: Element): void {
    if (getControlRole(element) === 'clickable' && isChartCell(element)) return;
    const control = describeControl(element, this.goal);
    if (control.role === 'clickable' && this.incrementDuplicateCount(control) > MAX_DUPLICATE_COUNT) return;
    control.section ??= this.heading || undefined;
    this.controls.set(element, control);
    this.view.addControl(!control.off_screen);
  }

  private incrementDuplicateCount({ name, context }: Control): number {
    const key = `${name} ${context}`;
    const count = (this.duplicateCounts.get(key) ?? 0) + 1;
    this.duplicateCounts.set(key, count);
    return count;
  }

  private addFrame(owner: Element, inViewport: boolean): void {
    if (!isElementVisible(owner)) return;
    this.frames.push({
      id: getFrameId(owner),
      position: getFramePosition(owner),
      visibleRect: toRect(getVisibleBox(owner)),
    });
    this.view.addLine({ text: '', kind: 'frame' }, inViewport);
  }

  private visitContent(element: Element, visibility: Visibility, isControl: boolean): void {
    const { view } = this;
    const inViewport = isInViewport(element);
    const isImage = element.localName === 'img' || element.getAttribute('role') === 'img';
    const graphicText =
      getStarRating(element) ??
      (isImage &&
        isElementVisible(element) &&
        sanitizeText(element.getAttribute('aria-label') ?? element.getAttribute('alt')));
    if (graphicText)
      return this.labelDepth > 0 || isControl
        ? undefined
        : view.addText(isImage ? ` image "${truncate(graphicText, 200)}" ` : ` ${graphicText} `, inViewport);
    this.recordStructure(element, visibility, inViewport);
    const isControlLabel =
      element instanceof HTMLLabelElement &&
      element.control &&
      getVisibleProxy(element.control) &&
      !element.control.hasAttribute('aria-label');
    const isLabelText =
      isControlLabel ||
      (isControl && !(getControlRole(element) === 'clickable' && element.querySelector(CONTROL_SELECTOR)));
    const isRow = !view.inRow && element.matches('tr,[role=row]') && !element.querySelector('table,h1,h2,form');
    if (isRow) view.inRow = true;
    if (isLabelText) this.labelDepth++;
    if (isRow) this.visitRowParts(element);
    else this.visitChildren(element, visibility);
    if (isLabelText) this.labelDepth--;
    if (isRow) view.inRow = false;
    if (!isInline(element)) {
      view.endLine();
      if (!view.inRow) view.isHeading = false;
    }
  }

  private visitRowParts(row: Element): void {
    if (this.visitedRowParts.has(row)) return;
    for (const [index, part] of getRowParts(row).entries()) {
      this.visitedRowParts.add(part);
      if (index > 0 && part.firstElementChild) this.view.addText(' | ', false);
      this.visitChildren(part, getVisibility(part));
    }
  }

  private recordStructure(element: Element, visibility: Visibility, inViewport: boolean): void {
    if (visibility.isScrollContainer && getScrollRange(element, 'y') + getScrollRange(element, 'x') > 1)
      this.scrollContainers.push(element);
    queueIfOpaqueHost(element);
    const isAlert =
      element.matches('[role=alert],[role=status],[aria-live=assertive],output') ||
      ALERT_CLASS_PATTERN.test(element.getAttribute('class') ?? '');
    if (isAlert && !element.querySelector(FIELD_SELECTOR) && getTextPreview(element))
      this.alerts.add(truncate(getTextPreview(element)));
    if (visibility.display === 'inline') return;
    if (element.matches(HEADING_SELECTOR)) {
      this.heading = truncate(getTextPreview(element)) || this.heading;
      this.view.isHeading = true;
    } else if (element.matches(DIALOG_SELECTOR) && getTextPreview(element))
      this.view.addLine({ text: `dialog "${getContainerLabel(element)}":` }, inViewport);
  }

  private addText(node: Text, parent: Element): void {
    if (this.labelDepth > 0 || !/\S/.test(node.data) || !isOwnTextVisible(parent)) return this.view.addSpace();
    this.view.addText(node.data, isInViewport(parent), isVolatile(parent));
  }

  /** An element with no box, or with overflowing content, can have children in the viewport. */
  private mayIntersectViewport(child: Element): boolean {
    const { hiddenReason, box, ownClip } = getVisibility(child);
    if (hiddenReason || !hasArea(box) || boxesOverlap(box, ownClip.visible)) return true;
    return box.top < ownClip.visible.top && box.top + child.scrollHeight > ownClip.visible.top;
  }

  private hasBudget(child: Element): boolean {
    return this.budgets[this.getBudgetKey(getVisibility(child))] > 0;
  }

  private findGoalMatches(container: Element, children: ArrayLike<Element>): Element[] {
    return this.goalPattern && this.budgets.goal > 0
      ? findChildrenMatchingGoal(container, children, this.goalPattern)
      : [];
  }

  private visitChildren(element: Element, visibility: Visibility): void {
    const childRoot = getShadowRoot(element) ?? element;
    if (childRoot.childElementCount > LONG_LIST_THRESHOLD)
      return this.visitList(element, getChildElements(childRoot), visibility);
    let skippedCount = 0;
    for (const child of getChildNodes(element)) {
      if (child instanceof Text) this.addText(child, element);
      if (!(child instanceof Element)) continue;
      const shouldVisit =
        this.visitedCount < MAX_ELEMENT_COUNT &&
        (this.mayIntersectViewport(child) ||
          this.hasBudget(child) ||
          (this.requiredElements ??= findRequiredElements()).has(child));
      const matchesGoal = !shouldVisit && this.findGoalMatches(element, getChildElements(childRoot)).includes(child);
      if (shouldVisit || matchesGoal) {
        skippedCount = this.addOmission(skippedCount);
        this.visitChild(child, matchesGoal);
      } else skippedCount++;
    }
    this.addOmission(skippedCount);
  }

  private visitList(list: Element, children: HTMLCollection, visibility: Visibility): void {
    const count = children.length;
    const [first, end] = getVisibleIndexRange(children, visibility.contentClip.visible);
    const matches = new Set(this.findGoalMatches(list, children));
    const requiredChildren = [...(this.requiredElements ??= findRequiredElements())].filter(
      (element) => element.parentNode === children[0]?.parentNode,
    );
    const extraChildren = new Set([...matches, ...requiredChildren]);
    const isAtListEdge = (index: number): boolean => index < LIST_EDGE_COUNT || index >= count - LIST_EDGE_COUNT;
    const indexes = new Set<number>();
    for (let index = Math.max(0, first - LIST_EDGE_COUNT); index < Math.min(count, end + LIST_EDGE_COUNT); index++)
      indexes.add(index);
    for (let index = 0; index < LIST_EDGE_COUNT; index++) indexes.add(index).add(count - 1 - index);
    for (const child of extraChildren) indexes.add(findChildIndex(children, child));
    let previousIndex = -1;
    for (const index of [...indexes].sort((a, b) => a - b)) {
      const child = children[index];
      if (!child || this.visitedCount >= MAX_ELEMENT_COUNT) break;
      if (
        !this.mayIntersectViewport(child) &&
        !extraChildren.has(child) &&
        !(this.hasBudget(child) && (isAtListEdge(index) || end - first < count))
      )
        continue;
      this.addOmission(index - previousIndex - 1);
      if (index === 0) this.addTextAfter(child.parentNode?.firstChild ?? null, list);
      this.visitChild(child, matches.has(child));
      this.addTextAfter(child.nextSibling, list);
      previousIndex = index;
    }
    this.addOmission(count - previousIndex - 1);
  }

  private addTextAfter(start: Node | null, parent: Element): void {
    for (let node = start; node && !(node instanceof Element); node = node.nextSibling)
      if (node instanceof Text) this.addText(node, parent);
  }

  private visitChild(child: Element, matchesGoal: boolean): void {
    if (this.depth === MAX_DEPTH) return this.visitIteratively(child);
    if (matchesGoal) this.goalMatchDepth++;
    this.depth++;
    this.visit(child);
    this.depth--;
    if (matchesGoal) this.goalMatchDepth--;
  }

  /** Reads the text, controls and frames of a subtree, but not its rows and headings. */
  private visitIteratively(root: Element): void {
    const stack: Node[] = [root];
    for (let node; (node = stack.pop());) {
      if (node instanceof Text) this.addText(node, getParentElement(node) ?? root);
      if (!(node instanceof Element)) continue;
      if (++this.visitedCount > MAX_ELEMENT_COUNT) return void this.addOmission(stack.length + 1);
      if (getVisibility(node).hiddenReason) continue;
      if (!isInline(node)) this.view.endLine();
      if (isFrame(node)) this.addFrame(node, isInViewport(node));
      else if (getControlRole(node) && getVisibleProxy(node) && this.controls.size < MAX_CONTROL_COUNT)
        this.addControl(node);
      else if (!NON_TEXT_TAGS.has(node.localName))
        for (const child of [...getChildNodes(node)].reverse()) stack.push(child);
    }
  }

  private addOmission(skippedCount: number): 0 {
    if (skippedCount > 0 && this.labelDepth === 0 && !this.view.inRow)
      this.view.addLine({ text: '', kind: { omission: { count: skippedCount } } }, true);
    return 0;
  }
}

/** Returns the document's HTTP status if it is an error and no script has changed the URL since the response. */
function getErrorStatus(): number | null {
  const [entry] = performance.getEntriesByType('navigation');
  if (!(entry instanceof PerformanceNavigationTiming) || entry.responseStatus < 400) return null;
  return entry.name === location.href || location.protocol === 'chrome-error:' ? entry.responseStatus : null;
}

export function takeSnapshot(goal: string): Snapshot {
  const walker = new SnapshotWalker(normalizeText(goal), buildGoalPattern(goal));
  walker.visit(document.documentElement);
  walker.view.endLine();
  markOccluded(walker.controls, walker.layers);
  lastScrollContainers = walker.scrollContainers;
  const scrollContainer = findMainScrollContainer('y', lastScrollContainers);
  const above = Math.round(Math.abs(scrollContainer.scrollTop));
  const modal = getOpenModal();
  return {
    title: getPageTitle(),
    locale: getLocale(),
    errorStatus: getErrorStatus(),
    width: innerWidth,
    height: innerHeight,
    above,
    below: Math.max(0, getScrollRange(scrollContainer, 'y') - above),
    controls: [...walker.controls.values()],
    lines: walker.view.lines,
    alerts: [...walker.alerts].slice(0, 10),
    modal: modal && truncate(sanitizeText(`${getContainerLabel(modal)}: ${getTextPreview(modal)}`).replace(/^: /, '')),
    frames: walker.frames,
    opaqueHostCount: countOpaqueHosts(),
  };
}

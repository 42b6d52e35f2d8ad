// Visits the rendered nodes in and near the viewport, at a cost that does not follow the size of the document.
import { getChildElements, getChildNodes, getShadowRoot } from '../dom';
import { expandBox, getViewportBox } from '../geometry';
import { LONG_LIST_THRESHOLD, getVisibleIndexRange } from '../read/child-selection';
import { getPaintContext } from './paint-bounds';

/** These paint none of their child nodes. */
const REPLACED_TAGS = new Set(['textarea', 'iframe', 'canvas', 'video', 'audio']);

/** For the distance that the compositor can scroll ahead of a recent sample. */
const VIEWPORT_MARGIN_PX = 120;

export class ViewportWalker {
  /** Elements that can be painted far from their parent, and so are checked even if it is skipped. */
  private readonly displacedElements = new Set<Element>();

  /** Call for each subtree that is added or restyled. */
  indexSubtree(root: ParentNode): void {
    if (root instanceof Element) this.indexElement(root);
    for (const element of root.querySelectorAll('*')) this.indexElement(element);
  }

  indexElement(element: Element): void {
    const style = getComputedStyle(element);
    const { position } = style;
    const isOffset = position === 'relative' ? style.top !== '0px' : position !== 'static';
    if (isOffset || style.transform !== 'none') this.displacedElements.add(element);
    else this.displacedElements.delete(element);
  }

  /** Visits nodes in flat-tree order. The children of an element are skipped if `visitElement` returns false. */
  walk(visitElement: (element: Element) => boolean, visitText: (text: Text) => void): void {
    const area = expandBox(getViewportBox(), VIEWPORT_MARGIN_PX);
    const visitedElements = new Set<Element>();
    const isNearViewport = (element: Element): boolean => {
      const { top, bottom } = element.getBoundingClientRect();
      return (
        (top <= area.bottom && (bottom >= area.top || top + element.scrollHeight >= area.top)) ||
        getPaintContext(element).effects.length > 0
      );
    };
    const visitNode = (node: Node): void => {
      if (node instanceof Text) return visitText(node);
      if (!(node instanceof Element) || visitedElements.has(node)) return;
      const isRendered = node.checkVisibility()
        ? isNearViewport(node)
        : /^(option|optgroup)$/.test(node.localName) || getComputedStyle(node).display === 'contents';
      if (!isRendered) return;
      visitedElements.add(node);
      if (!visitElement(node) || REPLACED_TAGS.has(node.localName)) return;
      if (node instanceof HTMLSelectElement && !node.multiple && node.size <= 1 && !node.matches(':focus-within'))
        return [...node.selectedOptions].forEach(visitNode);
      visitChildren(node);
    };
    const visitChildren = (element: Element): void => {
      const children = getChildElements(getShadowRoot(element) ?? element);
      const [first, end] =
        children.length > LONG_LIST_THRESHOLD && !element.closest('select,svg') && isInDocumentOrder(element)
          ? getVisibleIndexRange(children, area)
          : [0, children.length];
      if (end - first === children.length) return [...getChildNodes(element)].forEach(visitNode);
      const endNode = children[end + 1];
      let node = first > 0 ? children[first - 1] : (getShadowRoot(element) ?? element).firstChild;
      for (; node && node !== endNode; node = node.nextSibling) visitNode(node);
    };
    if (document.documentElement) visitNode(document.documentElement);
    for (const element of this.displacedElements) {
      if (element.isConnected) visitNode(element);
      else this.displacedElements.delete(element);
    }
  }
}

/** Whether the children of `element` can be assumed to be laid out from top to bottom, if samples of them are. */
const isInDocumentOrder = (element: Element): boolean => getComputedStyle(element).columnCount === 'auto';

// Reads the text of `::before`, `::after` and `::marker`, and bounds its position, which no DOM API reports.
import { findClosest } from '../dom';
import { type Box, copyBox, expandBox, unionBoxes } from '../geometry';
import { isCompositorEffect, parseTransformFunctions } from './animation-reach';
import { UNBOUNDED_BOX, getPaintBounds, getPaintContext, getRunningEffects, getTextSpread } from './paint-bounds';
import { addSpread, getFilterSpread, parseLengths } from './shadows';

export type PseudoElement = '::before' | '::after' | '::marker';

/** The computed value of `content` has `attr()` and `var()` replaced with strings. */
export function readGeneratedText(element: Element, pseudoElement: PseudoElement): string {
  if (pseudoElement === '::marker' && element.localName !== 'li' && element.localName !== 'summary') return '';
  const style = getComputedStyle(element, pseudoElement);
  const content = pseudoElement === '::marker' && style.content === 'normal' ? style.listStyleType : style.content;
  if (!content.includes('"')) return '';
  const strings = content.matchAll(/(url\()?"((?:[^"\\]|\\.)*)"/g).map(([, url, text]) => (url ? '' : text));
  const text = [...strings]
    .join('')
    .replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, (_, code, character) => character ?? String.fromCodePoint(+`0x${code}`));
  return /[\p{L}\p{N}]/u.test(text) ? text : '';
}

/** Returns the element's box with its scrollable overflow. */
function getOverflowBox(element: Element): Box {
  const box = copyBox(element.getBoundingClientRect());
  const scale = getPaintContext(element).maxScale * element.currentCSSZoom;
  if (getComputedStyle(element).overflow !== 'visible') return box;
  const overflowX = Math.max(0, element.scrollWidth - element.clientWidth) * scale;
  const overflowY = Math.max(0, element.scrollHeight - element.clientHeight) * scale;
  return getPaintContext(element).isAxisAligned
    ? { ...box, left: box.left - overflowX, right: box.right + overflowX, bottom: box.bottom + overflowY }
    : expandBox(box, overflowX + overflowY);
}

function isContainingBlock(element: Element, position: string): boolean {
  const style = getComputedStyle(element);
  return (
    style.display !== 'contents' &&
    ((position === 'absolute' && style.position !== 'static') ||
      [style.transform, style.translate, style.scale, style.filter, style.backdropFilter, style.perspective].some(
        (value) => value !== 'none',
      ) ||
      /layout|paint|strict|content/.test(style.contain) ||
      /transform|filter|perspective/.test(style.willChange))
  );
}

/** Returns the top of the padding box that positions an absolute or fixed pseudo-element of `element`. */
function getContainingBlockTop(element: Element, position: string): number {
  const block = findClosest(element, (ancestor) => isContainingBlock(ancestor, position));
  if (!block) return position === 'fixed' ? 0 : -scrollY;
  return (
    block.getBoundingClientRect().top + block.clientTop - (block === document.scrollingElement ? 0 : block.scrollTop)
  );
}

/** Returns the boxes of a pseudo-element of `host`, which must have a box. Throws for a transform that is not 2D. */
function getLayoutBoxes(host: Element, pseudoElement: PseudoElement, style: CSSStyleDeclaration): Box[] {
  const { position, transform, translate } = style;
  const isInlineHost = getComputedStyle(host).display === 'inline';
  const isInFlow =
    pseudoElement !== '::marker' &&
    [style.float, transform, translate, style.scale, style.rotate].every((value) => value === 'none') &&
    (position === 'static' || (position === 'relative' && !parseLengths(style.inset).some(Boolean))) &&
    !`${style.margin} ${style.textIndent}`.includes('-');
  if (isInFlow) return isInlineHost ? [...host.getClientRects()] : [getOverflowBox(host)];

  // Only the vertical extent is computed, and the mask is as wide as the viewport.
  const matrices = parseTransformFunctions('transform', transform);
  const isTranslated = matrices.every(({ a, b, c, d }) => a === 1 && d === 1 && !b && !c);
  const isHostUnscaled = getPaintContext(host).isUnscaled && host.currentCSSZoom === 1;
  if (!isTranslated || !isHostUnscaled || style.scale !== 'none' || style.rotate !== 'none') return [UNBOUNDED_BOX];
  const getLength = (value: string): number => parseFloat(value) || 0;
  const height = getLength(style.height) + getLength(style.paddingTop) + getLength(style.paddingBottom);
  let { top, bottom } = getOverflowBox(host);
  const offset = (position === 'static' ? 0 : getLength(style.top)) + getLength(style.marginTop);
  if (position === 'absolute' || position === 'fixed') {
    top = getContainingBlockTop(host, position) + offset;
    bottom = top + height;
  } else [top, bottom] = [top + Math.min(0, offset), bottom + Math.max(0, offset) + height];
  const translateY = translate.split(' ')[1] ?? '0';
  const shift = (matrices[0]?.f ?? 0) + getLength(translateY) * (translateY.endsWith('%') ? height / 100 : 1);
  const band = { left: 0, top: top + shift, right: innerWidth, bottom: bottom + shift };
  return [expandBox(band, getLength(style.fontSize) / 2 + getLength(style.borderTopWidth))];
}

export function getGeneratedBounds(element: Element, pseudoElement: PseudoElement): Box[] {
  const style = getComputedStyle(element, pseudoElement);
  const host = findClosest(element, (ancestor) => getComputedStyle(ancestor).display !== 'contents');
  const effects = getRunningEffects(element, pseudoElement);
  if (!host?.checkVisibility() || style.display === 'none' || (style.opacity === '0' && effects.length === 0))
    return [];
  let boxes = [UNBOUNDED_BOX];
  try {
    if (!effects.some(isCompositorEffect)) boxes = getLayoutBoxes(host, pseudoElement, style);
  } catch {
    // `boxes` stays unbounded.
  }
  const spread = getTextSpread(style);
  const bounds = boxes.length > 0 ? [boxes.reduce(unionBoxes)] : [];
  return getPaintBounds(element, bounds, spread && addSpread(spread, getFilterSpread(style.filter)));
}

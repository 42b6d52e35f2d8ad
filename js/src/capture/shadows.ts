// Computes how far shadows, blurs and reflections extend beyond the content that they copy.
import { type Box, expandBox, unionBoxes } from '../geometry';

/** The distance beyond each edge, with the sign of that edge's direction. */
export type Spread = Box;

export const NO_SPREAD: Spread = { left: 0, top: 0, right: 0, bottom: 0 };

export const addSpread = (box: Box, spread: Spread): Box => ({
  left: box.left + spread.left,
  top: box.top + spread.top,
  right: box.right + spread.right,
  bottom: box.bottom + spread.bottom,
});

export const parseLengths = (value: string): number[] => (value.match(/-?[\d.]+(e[+-]?\d+)?(?=px)/g) ?? []).map(Number);

function getShadowSpread(shadow: string): Spread {
  const [x = 0, y = 0, blur = 0] = parseLengths(shadow);
  return unionBoxes(NO_SPREAD, expandBox({ left: x, top: y, right: x, bottom: y }, blur));
}

export const getTextShadowSpread = (textShadow: string): Spread =>
  textShadow === 'none'
    ? NO_SPREAD
    : textShadow
        .split(/(?<=px),/)
        .map(getShadowSpread)
        .reduce(unionBoxes);

/** Each filter function applies to the result of the previous one. */
export function getFilterSpread(filter: string): Spread {
  const spreads = (filter.match(/(drop-shadow|blur)\(.*?px\)/g) ?? []).map((text) =>
    text.startsWith('blur') ? expandBox(NO_SPREAD, 2 * (parseLengths(text)[0] ?? 0)) : getShadowSpread(text),
  );
  return spreads.reduce(addSpread, NO_SPREAD);
}

/** `reflection` is a value of `-webkit-box-reflect` other than `none`, on an element with the box `elementBox`. */
export function getReflectionSpread(reflection: string, elementBox: Box, box: Box): Spread {
  const [side, offsetText = ''] = reflection.split(' ');
  const { left, top, right, bottom } = elementBox;
  const length = side === 'left' || side === 'right' ? right - left : bottom - top;
  const offset = Math.abs(parseFloat(offsetText) || 0) * (offsetText.endsWith('%') ? length / 100 : 1);
  const mirrorX = (axis: number): Box => ({ ...box, left: 2 * axis - box.right, right: 2 * axis - box.left });
  const mirrorY = (axis: number): Box => ({ ...box, top: 2 * axis - box.bottom, bottom: 2 * axis - box.top });
  const mirrored = { left: mirrorX(left), right: mirrorX(right), above: mirrorY(top) }[side ?? ''] ?? mirrorY(bottom);
  const bounds = unionBoxes(box, expandBox(mirrored, offset));
  return {
    left: bounds.left - box.left,
    top: bounds.top - box.top,
    right: bounds.right - box.right,
    bottom: bounds.bottom - box.bottom,
  };
}

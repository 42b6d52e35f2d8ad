<!-- An overlay on which the user selects a rectangle with the pointer or the keyboard. -->
<script lang="ts" module>
  export const RECT_SELECTOR_HELP =
    'Drag over the page, or move the area with the arrow keys, size it with Shift and press Enter.';
</script>

<script lang="ts">
  import type { Point, Rect } from '../bindings';
  import { type Size, positionAt, toPagePoint } from './geometry';

  const { page, onselect }: { page: Size; onselect: (rect: Rect) => void } = $props();
  const MIN_SIZE = 4;
  const KEY_STEP = 20;
  const ARROW_OFFSETS: Record<string, Point> = {
    ArrowLeft: { x: -KEY_STEP, y: 0 },
    ArrowRight: { x: KEY_STEP, y: 0 },
    ArrowUp: { x: 0, y: -KEY_STEP },
    ArrowDown: { x: 0, y: KEY_STEP },
  };
  type LayerPointerEvent = PointerEvent & { currentTarget: Element };
  let dragStart: Point | undefined;
  let rect: Rect | undefined = $state();
  const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(value, max));

  function onpointerdown(event: LayerPointerEvent) {
    event.currentTarget.setPointerCapture(event.pointerId);
    dragStart = toPagePoint(event, page);
    rect = undefined;
  }

  function onpointermove(event: LayerPointerEvent) {
    if (!dragStart) return;
    const { x, y } = toPagePoint(event, page);
    const dragEnd = { x: clamp(x, 0, page.width), y: clamp(y, 0, page.height) };
    rect = {
      x: Math.min(dragStart.x, dragEnd.x),
      y: Math.min(dragStart.y, dragEnd.y),
      width: Math.abs(dragEnd.x - dragStart.x),
      height: Math.abs(dragEnd.y - dragStart.y),
    };
  }

  function commitRect() {
    if (rect && Math.min(rect.width, rect.height) >= MIN_SIZE) onselect(rect);
    dragStart = rect = undefined;
  }

  function onkeydown(event: KeyboardEvent) {
    const offset = ARROW_OFFSETS[event.key];
    if (event.key === 'Enter') commitRect();
    if (!offset) return;
    event.preventDefault();
    const { x, y, width, height } = rect ?? { x: 0, y: 0, width: 10 * KEY_STEP, height: 5 * KEY_STEP };
    rect = event.shiftKey
      ? {
          x,
          y,
          width: clamp(width + offset.x, KEY_STEP, page.width - x),
          height: clamp(height + offset.y, KEY_STEP, page.height - y),
        }
      : {
          x: clamp(x + offset.x, 0, page.width - width),
          y: clamp(y + offset.y, 0, page.height - height),
          width,
          height,
        };
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions -->
<div
  role="application"
  aria-label={RECT_SELECTOR_HELP}
  tabindex="0"
  {@attach (layer) => layer.focus()}
  {onpointerdown}
  {onpointermove}
  onpointerup={commitRect}
  {onkeydown}
>
  {#if rect}<span role="status" {@attach positionAt(rect, page)}>
      {rect.x}, {rect.y} · {rect.width}×{rect.height}
    </span>{/if}
</div>

<style>
  div {
    cursor: crosshair;
    -webkit-user-select: none;
    user-select: none;
  }
  span {
    padding: 0 3px;
    outline: 2px solid #2159d0;
    background: rgb(228 236 253 / 70%);
    color: #1a1f2b;
    font-size: 10px;
    white-space: nowrap;
  }
</style>

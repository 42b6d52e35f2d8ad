<!-- Draws a frame at its displayed size, so that it is scaled once and not on each repaint of an overlay. -->
<script lang="ts">
  import { onDestroy } from 'svelte';

  import { type Frame, drawFrame, releaseFrame } from '../run/frames';

  const { id }: { id: string } = $props();
  let canvas: HTMLCanvasElement | null;
  let width = $state(0);
  let frame: Frame | undefined = $state.raw();

  /** Takes ownership of `next` and releases the previous frame. */
  export function show(next: Frame | undefined) {
    releaseFrame(frame);
    frame = next;
  }

  $effect(() => {
    if (canvas && frame && width > 0)
      drawFrame(canvas, frame, Math.min(frame.width, Math.round(width * devicePixelRatio)));
  });

  onDestroy(() => releaseFrame(frame));
</script>

<canvas {id} bind:this={canvas} bind:clientWidth={width}></canvas>

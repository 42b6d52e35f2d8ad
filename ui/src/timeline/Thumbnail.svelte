<script lang="ts">
  import { drawFrame, getFrameAt, releaseFrame } from '../run/frames';
  import type { Run } from '../run/run.svelte';

  const { run, ms, width }: { run: Run; ms: number; width: number } = $props();
  /** Thumbnails do not load during scrubbing, because each request would delay the selected step's frame. */
  const DEBOUNCE_MS = 120;
  let canvas: HTMLCanvasElement | undefined = $state();
  let paintedMs: number | undefined = $state();
  const frameMs = $derived(ms);

  $effect(() => {
    const requestedMs = frameMs;
    if (paintedMs === requestedMs) return;
    // Rerun on these: scrubbing restarts the debounce, and a step that preceded the run's first frame is retried.
    void [run.selectedIndex, run.steps.length, run.live];
    const timer = setTimeout(async () => {
      const frame = await getFrameAt(run.id, requestedMs);
      if (!frame || !canvas) return releaseFrame(frame);
      drawFrame(canvas, frame, width * 2);
      releaseFrame(frame);
      paintedMs = requestedMs;
    }, DEBOUNCE_MS);
    return () => clearTimeout(timer);
  });

  // WebKit retains a removed canvas's pixels until a full garbage collection, which can be minutes later.
  const releaseOnDestroy = (element: HTMLCanvasElement) => () => (element.width = element.height = 0);
</script>

<canvas bind:this={canvas} {@attach releaseOnDestroy} class={{ painted: paintedMs !== undefined }}></canvas>

<style>
  canvas {
    display: block;
    width: 100%;
    height: 100%;
    object-fit: cover;
    object-position: top;
    visibility: hidden;
  }
  .painted {
    visibility: visible;
  }
</style>

<script lang="ts">
  import { Pause, Play, VideoOff } from 'lucide';

  import type { Style } from '../bindings';
  import AspectRatioBox from '../components/AspectRatioBox.svelte';
  import Button from '../components/Button.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import FrameCanvas from '../components/FrameCanvas.svelte';
  import { formatDuration } from '../format';
  import { createLatestJobRunner } from '../job-runners';
  import { releaseFrame, getVideoPreview } from '../run/frames';

  const { runId, style }: { runId: string; style: Style } = $props();
  const TICK_MS = 50;
  const runLatest = createLatestJobRunner();
  let frameCanvas: FrameCanvas | null;
  let size = $state({ width: 1280, height: 800 });
  let ms = $state(0);
  let durationMs = $state(0);
  let playing = $state(false);
  let errorMessage: string | undefined = $state();

  $effect(() => {
    const [styleSnapshot, requestedMs] = [$state.snapshot(style), ms];
    void runLatest(async () => {
      try {
        const { frame, ...video } = await getVideoPreview(runId, styleSnapshot, requestedMs);
        [size, durationMs, errorMessage] = [{ width: frame.width, height: frame.height }, video.durationMs, undefined];
        if (frameCanvas) frameCanvas.show(frame);
        else releaseFrame(frame);
      } catch (error) {
        [errorMessage, playing] = [String(error), false];
      }
    });
  });

  $effect(() => {
    if (!playing) return;
    let lastTick = performance.now();
    const timer = setInterval(() => {
      const now = performance.now();
      ms = Math.min(durationMs, Math.round(ms + now - lastTick));
      lastTick = now;
      playing = ms < durationMs;
    }, TICK_MS);
    return () => clearInterval(timer);
  });

  function togglePlayback() {
    if (ms >= durationMs) ms = 0;
    playing = !playing;
  }
</script>

<AspectRatioBox {...size}>
  <FrameCanvas id="preview" bind:this={frameCanvas} />
  {#if errorMessage}<div class="error-overlay" role="alert">
      <EmptyState icon={VideoOff} text={errorMessage} />
    </div>{/if}
</AspectRatioBox>
<div class="row">
  <Button
    iconOnly
    label={playing ? 'Halt the preview' : 'Play the preview'}
    icon={playing ? Pause : Play}
    onclick={togglePlayback}
  />
  <input class="grow" type="range" aria-label="Place in the video" max={durationMs} defaultValue="0" bind:value={ms} />
  <span class="numeric muted" id="duration">
    {formatDuration(Math.min(ms, durationMs))} of {formatDuration(durationMs)} · {size.width}×{size.height}
  </span>
</div>

<style>
  .error-overlay {
    display: flex;
    background: var(--panel);
  }
  span {
    min-width: 190px;
  }
</style>

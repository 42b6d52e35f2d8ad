<!-- Displays the latest frame while following a live run, and otherwise the selected step's frame. -->
<script lang="ts">
  import { Globe, ImageOff } from 'lucide';
  import { untrack } from 'svelte';

  import EmptyState from '../components/EmptyState.svelte';
  import FrameCanvas from '../components/FrameCanvas.svelte';
  import { createLatestJobRunner } from '../job-runners';
  import { type Frame, releaseFrame, subscribeToFrames } from '../run/frames';
  import type { Run } from '../run/run.svelte';

  const { run }: { run: Run } = $props();
  let frameCanvas: FrameCanvas | null;
  let frameStatus: 'loading' | 'missing' | 'frame' | 'substitute' = $state('loading');
  const frameMs = $derived(run.following ? undefined : run.getFrameTime(run.requestedIndex, run.side));
  const step = $derived(run.steps[run.requestedIndex]?.number ?? 0);
  const runLatest = createLatestJobRunner();

  function showFrame(frame: Frame | undefined, isSubstitute = false) {
    frameCanvas?.show(frame);
    frameStatus = isSubstitute ? 'substitute' : frame ? 'frame' : 'missing';
  }

  $effect(() => {
    if (frameMs === undefined) return subscribeToFrames(run.id, showFrame);
    const position = [step, frameMs] as const;
    void runLatest(async () => {
      const frame = await untrack(() => run.loadStep(...position));
      if (run.following || !frameCanvas) releaseFrame(frame);
      else showFrame(frame);
    });
  });
</script>

<FrameCanvas id="screen" bind:this={frameCanvas} />
{#if frameStatus === 'missing' || (frameStatus === 'loading' && run.live)}
  <div class="placeholder">
    {#if run.following}
      <EmptyState icon={Globe} text="Opening the page…" />
    {:else}
      <EmptyState icon={ImageOff} text="No frame was stored for this time." />
    {/if}
  </div>
{:else if frameStatus === 'substitute'}
  <div><span class="chip warning">Frame held while private content moves</span></div>
{/if}

<style>
  .placeholder {
    display: flex;
    background: var(--panel);
  }
  .chip {
    position: absolute;
    right: 8px;
    bottom: 8px;
  }
</style>

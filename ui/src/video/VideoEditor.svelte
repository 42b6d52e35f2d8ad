<script lang="ts">
  import { type Rect, commands } from '../bindings';
  import AspectRatioBox from '../components/AspectRatioBox.svelte';
  import Button from '../components/Button.svelte';
  import PageLayout from '../components/PageLayout.svelte';
  import type { Run } from '../run/run.svelte';
  import FilmStrip from '../timeline/FilmStrip.svelte';
  import { toRectMask } from '../viewport/geometry';
  import PageFrame from '../viewport/PageFrame.svelte';
  import RectSelector, { RECT_SELECTOR_HELP } from '../viewport/RectSelector.svelte';
  import AppearanceOptions from './AppearanceOptions.svelte';
  import CaptionOptions from './CaptionOptions.svelte';
  import CropOptions from './CropOptions.svelte';
  import MaskOptions from './MaskOptions.svelte';
  import VideoPreview from './VideoPreview.svelte';

  const { run }: { run: Run } = $props();
  const { style } = $derived(run.videoOptions);
  let drawMode: 'mask' | 'crop' | undefined = $state();

  function applyRect(rect: Rect) {
    if (drawMode === 'crop') style.crop = rect;
    else style.masks.push(toRectMask(rect));
    drawMode = undefined;
  }
</script>

<svelte:window onkeydown={({ key }) => key === 'Escape' && (drawMode = undefined)} />

<PageLayout title="Video of {run.title}">
  {#snippet actions()}
    {#if run.renderProgress !== undefined}
      <progress aria-label="Writing the video" value={run.renderProgress}></progress>
      <Button label="Cancel" onclick={() => commands.cancelVideo(run.id)} />
    {:else}
      <Button label="Save a GIF" onclick={() => commands.renderVideo(run.id, style, 'demo.gif')} />
      <Button variant="primary" label="Save an MP4" onclick={() => commands.renderVideo(run.id, style, 'demo.mp4')} />
    {/if}
  {/snippet}
  <div class="columns">
    <div class="stack padded">
      {#if drawMode}
        <div class="notice accent small row">
          <p class="grow"><strong>The {drawMode}.</strong> {RECT_SELECTOR_HELP}</p>
          <Button label="Leave drawing" onclick={() => (drawMode = undefined)} />
        </div>
        <!-- Masks and the crop use the coordinates of the run's frames, not of the styled video. -->
        <AspectRatioBox {...run.state.viewport}>
          <PageFrame {run} /><RectSelector page={run.state.viewport} onselect={applyRect} />
        </AspectRatioBox>
        <FilmStrip {run} />
      {:else}
        <VideoPreview runId={run.id} {style} />
      {/if}
    </div>
    <div class="scroll panel">
      <AppearanceOptions options={run.videoOptions} />
      <CropOptions options={run.videoOptions} ondraw={() => (drawMode = 'crop')} />
      <MaskOptions {run} ondraw={() => (drawMode = 'mask')} />
      <CaptionOptions {run} />
    </div>
  </div>
</PageLayout>

<style>
  .columns {
    display: grid;
    flex: 1;
    grid-template: 100% / 1fr 340px;
    min-height: 0;
  }
  .panel {
    border-left: 1px solid var(--border);
    background: var(--panel);
  }
  progress {
    width: 180px;
  }
</style>

<script lang="ts">
  import AspectRatioBox from '../components/AspectRatioBox.svelte';
  import type { Run } from '../run/run.svelte';
  import { explainer } from '../state/explainer.svelte';
  import { view } from '../state/view.svelte';
  import { pickPoint } from '../task/picking';
  import ControlOverlay from './ControlOverlay.svelte';
  import { positionAt, toPagePoint, toRectMask } from './geometry';
  import InputForwarder from './InputForwarder.svelte';
  import PageFrame from './PageFrame.svelte';
  import RectSelector from './RectSelector.svelte';

  const { run }: { run: Run } = $props();
  const page = $derived(run.state.viewport);
  const isManualControl = $derived(run.following && run.state.is_manual_control);
  /** Whether the frame shows the page as the step observed it, so that the controls' rectangles are accurate. */
  const frameMatchesObservation = $derived(run.following ? !run.step?.action : run.side === 'before');
  const handlePoint = $derived(
    view.tool === 'explain'
      ? explainer.explainPoint.bind(explainer)
      : view.tool === 'assertion' && run.following && pickPoint,
  );
  const point = $derived(run.selectedIndex === undefined ? undefined : run.step?.actionResult?.point);
</script>

<div class="viewport">
  <AspectRatioBox alignTop {...page}>
    <PageFrame {run} />
    {#if isManualControl}
      <InputForwarder {run} />
    {:else if view.tool === 'mask' && run.live}
      <RectSelector {page} onselect={(rect) => run.addMask(toRectMask(rect))} />
    {:else}
      {#if frameMatchesObservation && (view.showBoxes || view.tool)}<ControlOverlay {run} />{/if}
      <div class="markers">
        {#if point}<span
            class="click-point"
            role="img"
            aria-label="Click point"
            {@attach positionAt({ ...point, width: 0, height: 0 }, page)}
          ></span>{/if}
        {#each explainer.results as { rect }, index (index)}
          {#if rect}<span class="explained" {@attach positionAt(rect, page)}></span>{/if}
        {/each}
      </div>
      {#if handlePoint}
        <button
          type="button"
          class="point-picker"
          tabindex="-1"
          aria-label="Point at the page"
          onclick={(event) => handlePoint(run, toPagePoint(event, page))}
        ></button>
      {/if}
    {/if}
  </AspectRatioBox>
</div>

<style>
  .viewport {
    display: flex;
    flex: 1;
    min-height: 140px;
    padding: 1px 12px 12px;
  }
  .markers {
    overflow: hidden;
    pointer-events: none;
  }
  .explained {
    outline: 2px solid #e08a00;
  }
  .point-picker:enabled {
    cursor: crosshair;
  }
  .click-point::after {
    content: '';
    position: absolute;
    inset: -8px;
    border: 2px solid #fff;
    border-radius: 50%;
    background: rgb(224 138 0 / 65%);
    box-shadow: 0 0 0 1px #8a5300;
  }
</style>

<script lang="ts">
  import type { Control } from '../bindings';
  import { formatControl } from '../format';
  import type { Run } from '../run/run.svelte';
  import { handleControlClick } from '../state/control-click';
  import { view } from '../state/view.svelte';
  import { positionAt } from './geometry';

  const { run }: { run: Run } = $props();
  const getArea = ({ rect }: Control) => rect.width * rect.height;
  // Sort by descending area, so that a box nested in another is on top and can be clicked.
  const controls = $derived(
    (run.detail?.observation?.controls ?? [])
      .filter((control) => !control.off_screen)
      .sort((a, b) => getArea(b) - getArea(a)),
  );
</script>

<div role="group" aria-label="Controls on the page">
  {#each controls as control (control.id)}
    {const controlOption = $derived(run.optionsByControl.get(control.id))}
    {const probability = $derived(controlOption?.question.used ? controlOption.option.probability : 0)}
    <button
      type="button"
      tabindex="-1"
      title={formatControl(control)}
      class={{
        target: control.id === run.targetId,
        highlighted: control.id === view.highlight?.id,
        likely: probability >= 0.05,
        covered: control.covered_by,
      }}
      style:--tint={0.34 * Math.sqrt(probability)}
      {@attach positionAt(control.rect, run.state.viewport)}
      {...view.getHighlightHandlers(control.id, 'page')}
      onclick={() => handleControlClick(run, control)}
    >
      <span>{control.id}{probability >= 0.05 ? ` · ${probability.toFixed(2)}` : ''}</span>
    </button>
  {/each}
</div>

<style>
  /* These colours are drawn over the page, so they do not depend on the window's theme. */
  div {
    clip-path: inset(-13px -12px -1px);
  }
  button {
    border: 1px solid rgb(33 89 208 / 45%);
    border-radius: 2px;
    background: rgb(33 89 208 / var(--tint));
  }
  span {
    position: absolute;
    top: -1px;
    right: calc(100% + 2px);
    padding: 0 2px;
    border-radius: 3px;
    background: #56668a;
    color: #fff;
    font-size: 8.5px;
    font-weight: 600;
    line-height: 10px;
    white-space: nowrap;
  }
  .covered {
    border-style: dashed;
  }
  .target {
    border: 2px solid #2159d0;
  }
  .target span,
  .likely span {
    top: auto;
    right: auto;
    bottom: 100%;
    left: -2px;
    z-index: 1;
    padding: 0 4px;
    border-radius: 3px 3px 0 0;
    background: #2159d0;
    font-size: 10px;
    line-height: 13px;
  }
  .highlighted {
    outline: 2px solid #e08a00;
    outline-offset: 0;
  }
  .highlighted span {
    z-index: 1;
    background: #8a5300;
  }
</style>

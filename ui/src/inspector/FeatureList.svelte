<!-- The rule behind an option, and what each feature adds to its logit, largest first. -->
<script lang="ts">
  import type { ScoreExplanation } from '../bindings';

  const { explanation }: { explanation: ScoreExplanation } = $props();
  const terms = $derived(
    explanation.features
      .map(({ name, value, weight }) => ({ name: name.replaceAll('_', ' '), logit: value * weight }))
      .toSorted((a, b) => Math.abs(b.logit) - Math.abs(a.logit)),
  );
</script>

<dl class="muted" aria-label="Features">
  <dt>rule</dt>
  <dd>{explanation.rule}</dd>
  {#each terms as { name, logit }, index (index)}
    <dt class="truncate">{name}</dt>
    <dd class="numeric">{logit > 0 ? '+' : '−'}{Math.abs(logit).toFixed(1)}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    margin: 0 12px 4px 24px;
    font-size: 11px;
    line-height: 16px;
  }
  dd {
    margin: 0;
    text-align: right;
  }
</style>

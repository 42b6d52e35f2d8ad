<!-- One question, with a probability bar for each option, or a note that it was not scored. -->
<script lang="ts">
  import type { QuestionResult, ScoredOption } from '../bindings';
  import { isYesNoQuestion, rankOptions } from '../run/decision';
  import { view } from '../state/view.svelte';
  import FeatureList from './FeatureList.svelte';

  const { question, onchoose }: { question: QuestionResult; onchoose?: (option: ScoredOption) => void } = $props();
  const PAGE_SIZE = 50;
  let extraCount = $state(0);
  let showsFeatures = $state(false);
  const isYesNo = $derived(isYesNoQuestion(question));
  const options = $derived.by(() => {
    if (question.is_unscored) return [];
    return isYesNo ? question.options.filter(({ name }) => name === 'yes') : rankOptions(question);
  });
  const visibleOptions = $derived(options.slice(0, (question.used ? 3 : 2) + extraCount));

  function getOptionLabel({ name, label, control }: ScoredOption): string {
    if (isYesNo) return question.title;
    if (question.id === 'operation') return name;
    if (name === 'leave') return 'Leave it as it is';
    return typeof control === 'number' && question.id.includes('target') ? `[${control}] ${label}` : label;
  }
</script>

<div role="group" aria-label={question.title} class={{ unused: !question.used }}>
  {#if question.is_unscored}
    <div class="list-row bar muted">
      <span class="truncate grow" title={question.title}>{question.title}</span>
      <span>not scored</span>
    </div>
  {:else if !isYesNo}
    <div class="row title">
      <h3 class="caption truncate grow" title={question.title}>{question.title}</h3>
      {#if options.some((option) => option.explanation)}
        <button
          type="button"
          class="muted more"
          aria-expanded={showsFeatures}
          onclick={() => (showsFeatures = !showsFeatures)}
        >
          features
        </button>
      {/if}
      {#if visibleOptions.length < options.length}
        <button type="button" class="muted more" onclick={() => (extraCount += PAGE_SIZE)}>
          {options.length - visibleOptions.length} more
        </button>
      {:else if extraCount > 0}
        <button type="button" class="muted more" onclick={() => (extraCount = 0)}>fewer</button>
      {/if}
    </div>
  {/if}
  {#each visibleOptions as option (option.name)}
    {const label = $derived(getOptionLabel(option))}
    {const selectable = $derived(Boolean(onchoose && option.pick))}
    <button
      type="button"
      class={[
        'list-row bar',
        {
          chosen: option.name === question.choice,
          highlighted: typeof option.control === 'number' && option.control === view.highlight?.id,
          selectable,
        },
      ]}
      tabindex={selectable ? 0 : -1}
      title={selectable ? `Run this: ${option.label}` : option.label}
      {...view.getHighlightHandlers(option.control, 'chart')}
      onclick={() => onchoose?.(option)}
    >
      <span class="truncate grow">{label}</span>
      {#if option.explanation && question.id === 'operation'}<span class="muted rule">
          {option.explanation.rule}
        </span>{/if}
      <span class="track"><span style:width="{option.probability * 100}%"></span></span>
      <span class="numeric value">{option.probability.toFixed(2)}</span>
    </button>
    {#if showsFeatures && option.explanation}<FeatureList explanation={option.explanation} />{/if}
  {/each}
  {#if question.reason}<p class="muted small reason" title="The model's reason"><q>{question.reason}</q></p>{/if}
</div>

<style>
  .title {
    height: 20px;
    margin-top: 8px;
    padding: 0 12px;
  }
  .more,
  .rule {
    flex: none;
    font-size: 11px;
  }
  .more:hover {
    text-decoration: underline;
  }
  .reason {
    padding: 2px 12px 0;
    overflow-wrap: anywhere;
  }
  .bar {
    height: 22px;
    font-size: 12px;
  }
  .bar:not(.selectable) {
    cursor: default;
  }
  .chosen {
    font-weight: 600;
  }
  .track {
    display: flex;
    flex: none;
    width: 30%;
    height: 8px;
    overflow: hidden;
    border-radius: 2px;
    background: var(--inset);
  }
  .track span {
    background: var(--accent);
    opacity: 0.5;
  }
  .chosen .track span {
    opacity: 1;
  }
  .value {
    width: 30px;
  }
  .unused .bar {
    color: var(--muted);
    font-weight: inherit;
  }
  .unused h3 {
    font-weight: inherit;
  }
  .unused .track span {
    background: var(--border-strong);
    opacity: 1;
  }
</style>

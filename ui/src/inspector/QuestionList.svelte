<!-- A decision's questions after its origin, in this order: used questions, yes/no questions, `children`, unused questions. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import type { Decision, QuestionResult } from '../bindings';
  import { type ControlOption, isYesNoQuestion } from '../run/decision';
  import DecisionOrigin from './DecisionOrigin.svelte';
  import ProbabilityChart from './ProbabilityChart.svelte';

  interface Props {
    decision: Decision;
    onchoose?: (controlOption: ControlOption) => void;
    children?: Snippet;
  }

  const { decision, onchoose, children }: Props = $props();
  const choiceQuestions = $derived(decision.heads.filter((question) => !isYesNoQuestion(question)));
  const yesNoQuestions = $derived(decision.heads.filter(isYesNoQuestion));
</script>

{#snippet charts(questions: QuestionResult[])}
  {#each questions as question (question.id)}
    <ProbabilityChart {question} onchoose={onchoose && ((option) => onchoose({ question, option }))} />
  {/each}
{/snippet}

<DecisionOrigin {decision} />
{@render charts(choiceQuestions.filter((question) => question.used))}
{#if yesNoQuestions.length > 0}
  <h3 class="caption">Yes or no</h3>
  {@render charts(yesNoQuestions)}
{/if}
{@render children?.()}
{@render charts(choiceQuestions.filter((question) => !question.used))}

<style>
  h3 {
    margin-top: 8px;
    padding: 0 12px;
    line-height: 20px;
  }
</style>

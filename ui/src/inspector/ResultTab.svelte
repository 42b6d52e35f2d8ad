<script lang="ts">
  import type { AuthorizationSource } from '../bindings';
  import DiffLines from '../components/DiffLines.svelte';
  import { pluralize, formatEnumName } from '../format';
  import type { RunStep } from '../run/step';
  import TimingBar from '../timeline/TimingBar.svelte';

  const { step }: { step: RunStep } = $props();
  const { action, actionResult: result } = $derived(step);
  const { cost } = $derived(step.record);
  const request = $derived(step.approval?.request);
  const changes = $derived(action?.completion?.changes ?? []);
  const pageErrors = $derived(
    step.record.browser_events.flatMap((event) => {
      if (event.type === 'console_error') return event.text;
      return event.type === 'request_failed' ? `${event.cause}: ${event.url}` : [];
    }),
  );

  function formatAuthorization(source: AuthorizationSource): string {
    if (source.type === 'person') return `${source.account}, on card ${source.ask}`;
    if (source.type === 'user_rule') return step.authorizationLabel?.replace('allowed by the rule', 'Your rule') ?? '';
    return {
      rules: 'The rules: it is harmless',
      flag: 'Blanket authorization',
      step_confirm: "The task's own confirm",
    }[source.type];
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll stack padded small" tabindex="0">
  {#if result?.refusal}<p class="notice error">{result.refusal.message}</p>{/if}
  <TimingBar {step} showLegend />
  <dl class="key-values">
    <dt>Input</dt>
    <dd>
      {result ? formatEnumName(result.delivery) : action ? 'Outcome not recorded' : 'Nothing sent'}{result?.point
        ? `, at ${result.point.x}, ${result.point.y}`
        : ''}
    </dd>
    {#if action?.authorized_by}<dt>Allowed by</dt>
      <dd>{formatAuthorization(action.authorized_by)}</dd>{/if}
    {#if request}<dt>Card</dt>
      <dd>{[request.why, request.amount, request.scene.destination].filter(Boolean).join(' · ')}</dd>{/if}
    {#if step.writeLabels.length > 0}<dt>Writes</dt>
      <dd>
        {#each step.writeLabels as label, index (index)}<p><code>{label}</code></p>{/each}
      </dd>{/if}
    {#if cost}<dt>Model</dt>
      <dd>
        {cost.tokens === null ? 'tokens unknown' : pluralize(cost.tokens, 'token')} · {step.costLabel}
      </dd>{/if}
  </dl>
  {#if pageErrors.length > 0}
    <h3 class="caption">Console errors and failed requests</h3>
    <ul class="error">
      {#each pageErrors as pageError, index (index)}<li><code>{pageError}</code></li>{/each}
    </ul>
  {/if}
  {#if result}
    <h3 class="caption">What changed on the page</h3>
    {#if changes.length > 0}<DiffLines lines={changes} />{:else}<p class="muted">
        Nothing that the page view shows.
      </p>{/if}
  {/if}
</div>

<style>
  h3 {
    margin-top: 4px;
  }
</style>

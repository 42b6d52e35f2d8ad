<script lang="ts">
  import { MessageSquarePlus } from 'lucide';

  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import Popover from '../components/Popover.svelte';
  import type { Run } from '../run/run.svelte';
  import { view } from '../state/view.svelte';

  const { run }: { run: Run } = $props();
  const currentGoal = $derived(run.goal);
  let goal = $derived(currentGoal);
  let instruction = $state('');

  async function onsubmit(event: Event) {
    event.preventDefault();
    await run.sendCommand({
      type: 'instruct',
      goal: goal === currentGoal ? null : goal,
      instruction: instruction.trim() || null,
    });
    instruction = '';
    view.popover = undefined;
  }
</script>

<Popover label="Instruct" icon={MessageSquarePlus} width={360} disabled={!run.paused || !run.goal}>
  <form class="stack loose" {onsubmit}>
    <Field label="Add an instruction"><input bind:value={instruction} placeholder="Choose the larger size" /></Field>
    <Field label="Edit the goal" hint="The held step is decided again.">
      <textarea rows="3" bind:value={goal}></textarea>
    </Field>
    <Button
      type="submit"
      variant="primary"
      label="Apply"
      disabled={!goal.trim() || (goal === currentGoal && !instruction.trim())}
    />
  </form>
</Popover>

//! Tests of the gate and the loop, on a fake page and a scripted decider.

mod fakes;
mod gate;
mod goal_loop;

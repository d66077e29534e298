//! Skipping, substreams, saved state, threads and rand's traits.

use crate::draw;
use mathmux::rng::{self, *};
use mathmux::{ErrorKind, Queue};
use rand::{Rng, RngExt, SeedableRng};

macro_rules! both_engines {
    ($($test:ident: |$Engine:ident| $body:block)*) => {$(
        #[test]
        fn $test() {
            { type $Engine = Philox4x32; $body }
            { type $Engine = Mrg32k3a; $body }
        }
    )*};
}

both_engines! {
    skipping_is_drawing: |E| {
        let gamma = Gamma::new(0.5_f32, 1.0).unwrap();
        let (mut drawn, mut skipped) = (E::new(3), E::new(3));
        draw::<u32>(&mut drawn, &Bits, 7);
        assert_ne!(drawn, skipped);
        skipped.skip(7);
        assert_eq!(drawn, skipped);
        draw(&mut drawn, &gamma, 100_001);
        skipped.skip_elements(&gamma, 100_001);
        assert_eq!(drawn, skipped);

        drawn.skip(u128::MAX);
        [1 << 127, (1 << 127) - 1].into_iter().for_each(|words| skipped.skip(words));
        assert_eq!(drawn, skipped);
    }

    substreams_are_unrelated: |E| {
        let (engine, normal) = (E::new(3), Normal::new(0.0, 1.0).unwrap());
        assert_eq!(engine.substream(0), engine);
        let streams = [0, 1, 2, u64::MAX].map(|index| draw::<f64>(&mut engine.substream(index), &normal, 250_000));
        for pair in streams.windows(2) {
            let covariance: f64 = pair[0].iter().zip(&pair[1]).map(|(x, y)| x * y).sum();
            assert!(covariance.abs() < 4.0 * 500.0, "{covariance}");
        }
    }

    rand_draws_from_the_same_stream: |E| {
        let words = draw::<u32>(&mut E::new(9), &Bits, 12);
        let (mut engine, mut bytes) = (E::seed_from_u64(9), [0; 5]);
        assert_eq!(engine, E::from_seed(9_u64.to_le_bytes()));
        assert_eq!(engine.next_u32(), words[0]);
        assert_eq!(engine.next_u64(), u64::from(words[1]) | u64::from(words[2]) << 32);
        engine.fill_bytes(&mut bytes);
        assert_eq!((&bytes[..4], bytes[4]), (&words[3].to_le_bytes()[..], words[4] as u8));
        assert_eq!(draw::<u32>(&mut engine, &Bits, 5), words[5..10]);
        assert_eq!(engine.next_u32(), words[10]);

        let weibull = rand_distr::Weibull::new(2.0, 1.0).unwrap();
        let mean = (0..40_000).map(|_| engine.sample(weibull)).sum::<f64>() / 40_000.0;
        assert!((mean - 2.0).abs() < 0.04, "{mean}");
    }

    threads_change_nothing: |E| {
        let beta = Beta::new(0.5, 3.0).unwrap();
        let [one, many] = [1, 5].map(|threads| {
            let (q, mut values) = (Queue::open("native").unwrap(), vec![0.0_f64; 1_000_001]);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| rng::fill(&q, &mut E::new(1), &beta, &mut values)).unwrap();
            values
        });
        assert!(one == many);
    }

    damaged_state_is_refused: |E| {
        let mut engine = E::new(5);
        engine.skip(6);
        let saved = engine.save();
        assert_eq!(E::restore(&saved).unwrap(), engine);
        let is_refused = |bytes: &[u8]| E::restore(bytes).unwrap_err().kind() == ErrorKind::InvalidArgument;
        for at in 0..saved.len() {
            let mut changed = saved.clone();
            changed[at] ^= 1;
            assert!(is_refused(&changed) && is_refused(&saved[..at]));
        }
        assert!(is_refused(&[&saved[..], b"\n"].concat()));
    }
}

fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

/// These bytes must restore in every release.
#[test]
fn state_of_format_1_is_restored() {
    let mut philox = Philox4x32::new(42);
    philox.skip(6);
    assert_eq!(
        Philox4x32::restore(&from_hex(
            "6d6174686d757801012a000000000000000100000000000000000000000000000002a29a6fb9"
        ))
        .unwrap(),
        philox
    );
    let mrg = Mrg32k3a::from_state([1, 2, 3, 4, 5, 6]).unwrap();
    assert_eq!(
        Mrg32k3a::restore(&from_hex(
            "6d6174686d75780102010000000200000003000000040000000500000006000000c53fef64"
        ))
        .unwrap(),
        mrg
    );
    let mut sobol = Sobol::shifted(5, 42).unwrap();
    draw::<u32>(&mut sobol, &Bits, 17);
    let mut restored = Sobol::restore(&from_hex(
        "6d6174686d7578010305000000012a00000000000000030000000000000002000000b1335c98",
    ))
    .unwrap();
    assert_eq!((&restored, restored.save()), (&sobol, sobol.save()));
    assert_eq!(draw::<u64>(&mut restored, &Bits, 9), draw::<u64>(&mut sobol, &Bits, 9));
}

#[test]
fn a_refusal_names_its_cause() {
    let mut saved = Mrg32k3a::new(1).save();
    assert!(Philox4x32::restore(&saved).unwrap_err().to_string().contains("that of a Mrg32k3a"));
    saved[7] = 2;
    assert!(Mrg32k3a::restore(&saved).unwrap_err().to_string().contains("format 2"));
}

/// Random123's known answer for the digits of π.
#[test]
fn philox_takes_a_whole_counter() {
    let mut engine = Philox4x32::from_state(
        [0xa409_3822, 0x299f_31d0],
        0x0370_7344_1319_8a2e_85a3_08d3_243f_6a88,
    );
    assert_eq!(
        draw::<u32>(&mut engine, &Bits, 4),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}

/// The second stream of L'Ecuyer's RngStreams.
#[test]
fn mrg_substreams_are_the_published_ones() {
    let second =
        [3_692_455_944, 1_366_884_236, 2_968_912_127, 335_948_734, 4_161_675_175, 475_798_818];
    let first = Mrg32k3a::from_state([12345; 6]).unwrap();
    assert_eq!(first.substream(1), Mrg32k3a::from_state(second).unwrap());
}

#[test]
fn sobol_has_every_dimension() {
    let [few, all] = [1000, 21_201].map(|dimensions| {
        let mut engine = Sobol::new(dimensions).unwrap();
        engine.skip_points(0x1234_5678_9abc);
        draw::<u64>(&mut engine, &Bits, dimensions)
    });
    assert_eq!(few, all[..1000]);
    assert!(all.iter().all(|&coordinate| coordinate != 0));
}

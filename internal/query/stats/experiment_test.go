package stats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/query/stats"
)

// arms takes pairs of converting visitors and visitors, and names them A, B, C and so on.
func arms(counts ...uint64) (all []stats.Arm) {
	for i := 0; i < len(counts); i += 2 {
		all = append(all, stats.Arm{Variant: string(rune('A' + i/2)), ConvertingVisitors: counts[i], Visitors: counts[i+1]})
	}
	return all
}

func TestAWinnerBeatsEveryOtherVariant(t *testing.T) {
	for _, c := range []struct {
		counts []uint64
		want   string
	}{
		{[]uint64{10, 100, 5, 104}, ""},
		{[]uint64{0, 100, 0, 100}, ""},
		{[]uint64{50, 50}, ""},
		{[]uint64{3, 3, 0, 3}, ""},        // one order in 20 gives this
		{[]uint64{0, 4, 4, 4}, "B"},       // one in 70
		{[]uint64{0, 4, 4, 4, 0, 4}, "B"}, // still under a third of 5%
		{[]uint64{0, 4, 4, 4, 0, 4, 0, 4}, ""},
		{[]uint64{200, 1000, 100, 1000, 195, 1000}, ""},
		{[]uint64{200, 1000, 100, 1000, 0, 3}, ""}, // too little is known of the last
		{[]uint64{3_000_000, 10_000_000, 3_100_000, 10_000_000}, "B"},
	} {
		same(t, fmt.Sprint(c.counts), stats.Judge(arms(c.counts...)).Winner, c.want)
	}
	arm := stats.Judge(arms(10, 100)).Arms[0]
	same(t, "rate and interval", fmt.Sprintf("%.4f %.4f %.4f", arm.Rate, arm.Low, arm.High), "0.1000 0.0552 0.1744")
	for n := uint64(1); n < 100; n++ {
		ends := stats.Judge(arms(n, n, 0, n)).Arms
		same(t, fmt.Sprint("the ends for ", n), []float64{ends[0].High, ends[1].Low}, []float64{1, 0})
	}
}

// binomial draws how many of n trials succeed: exactly while few do, and from the normal distribution for many.
func binomial(random *rand.Rand, n, p float64) (k float64) {
	if p > 0.5 {
		return n - binomial(random, n, 1-p)
	}
	if p == 0 {
		return 0
	}
	if variance := n * p * (1 - p); variance > 50 {
		return math.Round(n*p + random.NormFloat64()*math.Sqrt(variance))
	}
	// The gaps between successes have a geometric distribution.
	for at := 0.0; ; k++ {
		if at += math.Floor(random.ExpFloat64()/-math.Log1p(-p)) + 1; at > n {
			return k
		}
	}
}

// wins simulates tests in which visitors are split by weight, and returns the share that each variant wins.
func wins(random *rand.Rand, tests int, visitors float64, weights, rates []float64) map[string]float64 {
	shares := map[string]float64{}
	for range tests {
		var counts []uint64
		visitorsLeft, weightLeft := visitors, 0.0
		for _, weight := range weights {
			weightLeft += weight
		}
		for i, weight := range weights {
			n := binomial(random, visitorsLeft, weight/weightLeft)
			visitorsLeft, weightLeft = visitorsLeft-n, weightLeft-weight
			converting := binomial(random, n, rates[i])
			if n > 4096 {
				n *= 1 + random.NormFloat64()*0.003 // the standard error of ClickHouse's estimate
			}
			if n > 0 {
				counts = append(counts, uint64(converting), uint64(n))
			}
		}
		if winner := stats.Judge(arms(counts...)).Winner; winner != "" {
			shares[winner] += 1 / float64(tests)
		}
	}
	return shares
}

func TestEqualVariantsGetAWinnerInAtMostFivePercentOfTests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	worst, worstCase := 0.0, ""
	for _, weights := range [][]float64{
		{1, 1}, {1, 9}, {1, 99}, {1, 1, 1}, {1, 10, 100}, {1, 1, 1, 1, 1}, {1, 50, 50, 50, 50},
		{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20},
	} {
		for _, visitors := range []float64{10, 40, 200, 1000, 8000, 5e6} {
			for _, rate := range []float64{0.005, 0.05, 0.3, 0.8} {
				rates := make([]float64, len(weights))
				for i := range rates {
					rates[i] = rate
				}
				anyWins := func(tests int) (share float64) {
					for _, won := range wins(random, tests, visitors, weights, rates) {
						share += won
					}
					return share
				}
				// A short run is too rough to tell 4.7% from 5%, so a case that comes close gets a long one.
				share := anyWins(rig.Size(4000, 100_000) / len(weights))
				if share > 0.035 {
					share = anyWins(rig.Size(40_000, 1_000_000))
				}
				if share > worst {
					worst, worstCase = share, fmt.Sprintf("weights %v, %.0f visitors, rate %v", weights, visitors, rate)
				}
			}
		}
	}
	t.Logf("at worst, %.2f%% of tests have a winner: %s", 100*worst, worstCase)
	if worst > 0.05 {
		t.Fail()
	}
}

func TestABetterVariantUsuallyWins(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		visitors       float64
		weights, rates []float64
	}{
		{1600, []float64{1, 1}, []float64{0.15, 0.1}},
		{3600, []float64{1, 1, 1}, []float64{0.15, 0.1, 0.1}},
		{7500, []float64{1, 1, 1, 1, 1}, []float64{0.15, 0.1, 0.1, 0.1, 0.1}},
		{20_000, []float64{1, 1}, []float64{0.06, 0.05}},
	} {
		power := wins(random, rig.Size(2000, 50_000), c.visitors, c.weights, c.rates)["A"]
		t.Logf("%.0f visitors at rates %v: the best wins %.0f%% of tests", c.visitors, c.rates, 100*power)
		if power < 0.8 {
			t.Fail()
		}
	}
}

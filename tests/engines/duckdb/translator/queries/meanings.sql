-- Names that are also keywords, keys of GROUP BY, sort keys that can fail, and the types of decimals.
select current_date, current_timestamp from (select 3 as `current_date`, 4 as `current_timestamp`)
select current_date() > date '2020-01-01', current_date + 1 from (select 3 as `current_date`)
select count(*) from (select 3 as `all`, 1 as v union all select 4, 2) group by all
select v from (select 3 as `all`, 1 as v union all select 2, 2) order by all
select j, i from numbers where n < 9 order by all
select j, i from numbers where n < 9 order by all desc nulls first
select current_user from (select 3 as `current_user`)
select null in (select i from numbers where n < 0), null not in (select i from numbers where n < 0)
select count(*) from numbers where i not in (select j from numbers where n < 0)
select count(*) from numbers where (i in (select j from numbers where n < 0)) is null
select count(*) from numbers where (i in (select j from numbers where n < 3)) is null
select count(*) from numbers where null in (select j from numbers where n < 0) or n = 1
select count(*) from numbers where not (null in (select j from numbers where n < 0))
select count(*) from numbers where cast(null as int) not in (select j from numbers where n < 0)
select count(*) from numbers where (null in (select 1 where false)) is null
select null in (select j from numbers where n < 3), cast(null as int) not in (select j from numbers where n < 3)
select 9 in (select j from numbers), 9 not in (select j from numbers)
select j, count(*) from numbers group by grouping sets ((j), (j)) order by 1, 2
select j, count(*) from numbers group by grouping sets ((j, j), (j)) order by 1, 2
select count(*) from numbers group by grouping sets ((j + 1), (1 + j)) order by 1
select j + 1, 1 + j, count(*) from numbers group by grouping sets ((j + 1), (1 + j)) order by 1, 2, 3
select j as p, j as q, count(*) from numbers group by grouping sets ((p), (q)) order by 1, 2, 3
select j, count(*) from numbers group by rollup (j, j) order by 1, 2
select j, count(*) from numbers group by cube (j, j) order by 1, 2
select j, count(*) from numbers group by j, grouping sets ((j), ()) order by 1, 2
select j, cast(j as int), count(*) from numbers group by grouping sets ((j), (cast(j as int))) order by 1, 2, 3 -- refused
select p, q, count(*) from (select 1 p, 1 q) group by grouping sets ((p), (q)) order by 1, 2
select count(*) from numbers where n < 0 group by grouping sets ((), ())
select j + 1 + 1, count(*) from numbers group by j + 1 order by 1
select (j + 1) - n, count(*) from numbers group by j + 1, n order by 1
select 1 + j, count(*) from numbers group by j + 1 order by 1
select j + 1 from numbers group by j + 1 having j + 1 + 1 > 2 order by j + 1 + 1
select upper(t) || 'x' from texts where n < 5 group by upper(t) order by 1
select cast(t as int) + 1 from number_texts where n < 5 group by cast(t as int) order by 1
select round(x, 1) > 1, count(*) from numbers group by round(x, 1) order by 1, 2
select year(to_date(t)), count(*) from date_texts where n < 9 group by to_date(t) order by 1, 2
select t || 'a' || 'b' from texts where n < 5 group by t || 'a' order by 1
select n, rank() over (order by to_timestamp(t)) from date_texts where n < 14 order by n
select n, count(*) over (order by cast(t as timestamp) desc) from date_texts where n < 14 order by n
select n, count(*) over (partition by to_date(t) order by cast(t as date), n) from date_texts where n < 14 order by n
select n, count(*) over (order by to_timestamp(t) range between interval 1 hour preceding and current row) from date_texts where n < 14 order by n
select n, lag(to_date(t)) over (order by n), max(cast(t as timestamp)) over () from date_texts where n < 14 order by n
select n, rank() over (order by to_date(t, 'yyyy-MM-dd')) from date_texts where n < 14 order by n
select n, rank() over (order by transform(array(j), e -> e + 1)[0]) from numbers where n < 9 order by n
select n from date_texts where n < 14 order by to_timestamp(t), n
select count(distinct to_timestamp(t)) from date_texts where n < 14
select a.n from date_texts a join date_texts b on to_date(a.t) = to_date(b.t) and b.n = 3 where a.n < 14 order by 1
select a.n from date_texts a where a.n < 14 and exists (select 1 from date_texts b where b.n = 3 and to_date(b.t) = to_date(a.t)) order by 1
select listagg(t, ',') within group (order by to_date(t), n) from date_texts where n < 9
select to_date(max(t)), make_date(max(n), 1, 1) from date_texts where n < 9
select sum(cast('9e37' as decimal(38,0))) from numbers -- refused
select avg(cast('9e37' as decimal(38,0))) from numbers -- refused
select try_sum(cast('9e37' as decimal(38,0))) from numbers -- refused
-- from number_texts order by n
+t
+ +t = 12
typeof(+t)
-- from numbers order by n
i > +0
+d
+b
- +j
+null
d / cast(3 as decimal(10,0))
d / cast(3 as bigint)
d / cast(3 as int)
d * cast(3 as smallint)
d + int(3)
d / 3L
d / 3S
d / 3Y
d / -3
d / (3)
d % cast(3 as int)
d / cast(2.5 as decimal(5,2))
d / +3
cast(3 as int) / d
d / cast('3' as int)
d / positive(3)
cast('9e37' as decimal(38,0)) + cast('9e37' as decimal(38,0)) * j -- refused
cast('9e37' as decimal(38,0)) + cast(concat('9e3', 7) as decimal(38,0)) -- refused
cast('-9e37' as decimal(38,0)) - cast(concat('9e3', 7) as decimal(38,0)) -- refused
cast('9e37' as decimal(38,0)) + d -- refused
cast('9e30' as decimal(38,0)) + cast(d as decimal(38,20)) -- refused
cast('9e37' as decimal(38,0)) / d -- refused
cast('9e37' as decimal(38,0)) * d
cast('9e37' as decimal(38,0)) > d
cast(l as decimal(20,0)) * cast(l as decimal(18,0))
cast(l as decimal(38,0)) * l * l
round(cast('99999999999999999999999999999999999999' as decimal(38,0)), -1)
cast(l as decimal(38,18)) / cast(d as decimal(38,18))
cast(l as decimal(38,18)) + cast(l as decimal(38,0))
sin(x)
tan(x)
select j + 1, rank() over (order by j + 1), rank() over (order by sum(l % 5) + 1) from numbers group by j + 1 order by 1
select j + 1 as p, j + 1 + 1, count(*) from numbers group by p order by 1
select j * 2 + 1 - 3, j * 2 + 1 from numbers group by 2 order by 1
select n, rank() over (order by j + 1 desc), sum(n) over (order by j - 1 range 1 preceding) from numbers order by n
select n, rank() over (order by n rows unbounded preceding), cume_dist() over (order by j range unbounded preceding) from numbers order by n
select n from numbers a where exists (select 1 from numbers b left semi join (select * from texts c where c.n = a.n) d on b.n = d.n) order by 1
select (select max(b.n) + a.n from numbers b) from numbers a order by 1
select `offset`, `limit` from (select 1 as offset, 2 as limit) where offset > 0 order by limit
select 1 as current_date, current_date > date '2020-01-01'
